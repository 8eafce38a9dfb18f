"""Reports a pytest run to install-gates, in the format of src/reports/hooks/journal.ts."""
import json
import os
import re

import pytest
from install_gates_record import FOLDER_VARIABLE, Record, quietly

NO_TESTS_COLLECTED = 5
# These options leave out what passed in an earlier run, once pytest's cache has this entry.
EARLIER_RUNS = {"lf": "cache/lastfailed", "stepwise": "cache/stepwise"}
NODE_HOOK = re.compile(r' ?--require="?(?:(?!--require).)*?/reporters/\w+/preload\.cjs"?')


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    # Taken out, so that neither xdist's workers nor a runner that a test starts report.
    folder = os.environ.pop(FOLDER_VARIABLE, None)
    if not folder:
        return
    if "NODE_OPTIONS" in os.environ:
        os.environ["NODE_OPTIONS"] = NODE_HOOK.sub("", os.environ["NODE_OPTIONS"])
    journal = quietly(Journal, folder)
    if journal:
        early_config.pluginmanager.register(journal)


def picking_option(config):
    for option, entry in EARLIER_RUNS.items():
        if config.getoption(option, False) and config.cache.get(entry, None):
            return "--" + option
    return None


class Journal:
    def __init__(self, folder):
        self.folder = folder
        self.root = os.getcwd()
        self.state = "dismissed"
        self.was_interrupted = False
        self.outcomes = {}
        self.picked_by = None
        self.only_files = None
        only_files = os.path.join(folder, "only-files.json")
        if os.path.exists(only_files):
            with open(only_files, encoding="utf-8") as listed:
                self.only_files = set(json.load(listed))
        self.record = Record(folder, ".jsonl")
        quietly(self.record.write, runner="pytest", folder=os.getcwd())

    def pytest_sessionstart(self, session):
        self.root = str(session.config.rootpath)
        self.picked_by = quietly(picking_option, session.config)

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
        quietly(self.record.write, state=self.state, tests=tests, pickedBy=self.picked_by)
        if "failed" in self.outcomes.values():
            quietly(self.record.note_ancestors)
        os.environ[FOLDER_VARIABLE] = self.folder

    def file_of(self, nodeid):
        return os.path.join(self.root, nodeid.split("::")[0])
