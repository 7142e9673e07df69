"""What `calling/` leans on. A learner can skip this room.

Each file has one job, and its first line says which. This file imports none of them,
so that a tool which needs one does not load the others.
"""
