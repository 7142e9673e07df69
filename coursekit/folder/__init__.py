"""The learner's folder, `my-lessons`. Start with `hand_out`, in lessons.py.

originals.py   the course's own lessons, and the files that go with them
sources.py     copies of the package's files that the lessons name, and links to them
lessons.py     hand them out, and refresh the copies that hold no work
ledger.py      what was handed out, which shows where a learner has worked
outdated.py    tell that a copy is outdated, and say what to run
update.py      give the new lesson, with the learner's answers in it
merge.py       how it does that, with cells.py and needs.py
reset.py       start a lesson again
lab.py         open JupyterLab on the folder, with our addition in extensions/
tabs.py        ask JupyterLab whether a lesson is open
progress.py    the checks that a learner has tried
report.py      a class's progress, from what hand_ins.py and unpack.py find
files.py       list, read and write files
"""
