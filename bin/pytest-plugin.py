"""Reports a pytest run to install-gates, in the format of src/reports/hooks/journal.ts."""
import json
import os
import re
import subprocess
import time

import pytest

FOLDER_VARIABLE = "GATES_REPORT_FOLDER"
NO_TESTS_COLLECTED = 5
NODE_HOOK = re.compile(r' ?--require="?(?:(?!--require).)*?/reporters/\w+/preload\.cjs"?')


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    # Taken out, so that neither xdist's workers nor a runner that a test starts report.
    folder = os.environ.pop(FOLDER_VARIABLE, None)
    if not folder:
        return
    if "NODE_OPTIONS" in os.environ:
        os.environ["NODE_OPTIONS"] = NODE_HOOK.sub("", os.environ["NODE_OPTIONS"])
    try:
        early_config.pluginmanager.register(Journal(folder))
    except (OSError, ValueError):
        pass  # That costs the report, and never the user's run.


class Journal:
    def __init__(self, folder):
        self.folder = folder
        self.root = os.getcwd()
        self.state = "dismissed"
        self.was_interrupted = False
        self.outcomes = {}
        self.only_files = None
        only_files = os.path.join(folder, "only-files.json")
        if os.path.exists(only_files):
            with open(only_files, encoding="utf-8") as listed:
                self.only_files = set(json.load(listed))
        name = "%d-%d-%d.jsonl" % (time.time() * 1000, os.getpid(), time.monotonic_ns())
        self.path = os.path.join(folder, name)
        self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
        self.write({"runner": "pytest", "folder": os.getcwd()})

    def write(self, line):
        try:
            os.write(self.file, (json.dumps(line) + "\n").encode("ascii"))
        except OSError:
            pass

    def pytest_sessionstart(self, session):
        self.root = str(session.config.rootpath)

    def pytest_collection_modifyitems(self, items):
        if self.only_files is not None:
            items[:] = [item for item in items if os.path.realpath(self.file_of(item.nodeid)) in self.only_files]

    def pytest_collectreport(self, report):
        if not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def pytest_runtest_logreport(self, report):
        # An attempt that will be retried has the outcome "rerun". A failure in any other phase stays.
        if self.outcomes.get(report.nodeid) == "failed":
            return
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.outcomes[report.nodeid] = report.outcome

    def pytest_keyboard_interrupt(self):
        # Also called for pytest.exit(), which can end the run with exit code 0.
        self.was_interrupted = True

    def pytest_sessionfinish(self, session, exitstatus):
        ran_to_end = not self.was_interrupted and exitstatus in (0, 1, NO_TESTS_COLLECTED)
        self.state = "finished" if ran_to_end else "stopped"
        if self.only_files is not None and exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0

    def pytest_unconfigure(self):
        tests = [
            [self.file_of(nodeid), " > ".join(nodeid.split("::")[1:]), outcome]
            for nodeid, outcome in self.outcomes.items()
        ]
        self.write({"state": self.state, "tests": tests})
        if "failed" in self.outcomes.values():
            self.note_ancestors()
        os.environ[FOLDER_VARIABLE] = self.folder

    def note_ancestors(self):
        command = ["sh", os.path.join(os.path.dirname(__file__), "ancestors.sh"), str(os.getppid())]
        try:
            with open(self.path + ".ancestors", "w") as output:
                subprocess.call(command, stdout=output, stderr=subprocess.DEVNULL)
        except OSError:
            pass

    def file_of(self, nodeid):
        return os.path.join(self.root, nodeid.split("::")[0])
