"""The model that runs on this computer: its files, its prompts and its server.

Start at `models.py`, which says which file answers. `install.py` puts one there, with
`download.py` and `convert.py`. `launch.py` starts the server that all kernels share.

A request comes in at `server.py`. `translate.py` turns it into one for llama.cpp, which
`engine.py` runs. `steering.py` and the two templates hold what only SmolLM3 needs.
`slot_cache.py` keeps the prompts of `fixed_prompts.py` on disk, ready read, and
`prepare.py` fills it after an install.
"""
