"""The learner's folder: their copies of the lessons, their progress, and JupyterLab on them."""
