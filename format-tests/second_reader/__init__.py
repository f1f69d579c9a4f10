"""The parts of ../reader.py. Each names the sections of the specification that it follows."""
