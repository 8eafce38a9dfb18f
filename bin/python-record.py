"""One file in a run's folder, which the Python hooks write in the formats of src/reports/hooks/."""
import os

FOLDER_VARIABLE = "GATES_REPORT_FOLDER"


class Record:
    def __init__(self, folder, suffix):
        # Most programs never write one, and every Python of a check loads this module.
        import json
        import time

        self.dumps = json.dumps
        self.pid = os.getpid()
        name = "%d-%d-%d%s" % (time.time() * 1000, self.pid, time.monotonic_ns(), suffix)
        self.path = os.path.join(folder, name)
        self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)

    def write(self, **line):
        if os.getpid() == self.pid:
            os.write(self.file, (self.dumps(line) + "\n").encode("ascii"))

    def note_ancestors(self):
        import subprocess

        with open(self.path + ".ancestors", "w") as output:
            command = ["sh", os.path.join(os.path.dirname(__file__), "ancestors.sh"), str(os.getppid())]
            subprocess.call(command, stdout=output, stderr=subprocess.DEVNULL)


def quietly(step, *args, **named):
    """A fault here costs the report, and never the user's run."""
    try:
        return step(*args, **named)
    except Exception:
        return None
