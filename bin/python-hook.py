"""The sitecustomize of a check. It tells install-gates when unittest or a test script ends before its time,
and which installed files are loaded.

The formats are those of src/reports/hooks/journal.ts and test-program.ts.
"""
import os
import sys

from install_gates_record import FOLDER_VARIABLE, Record, quietly

# Unlike the folder, this stays set for what a test starts.
LOADED_VARIABLE = "GATES_LOADED_FILES"
# Names the test script that is running, which may start itself as a worker.
SCRIPT_VARIABLE = "GATES_TEST_SCRIPT"
# After one of these calls, a test may run where a profile function cannot see it.
STARTERS = {"start_new_thread", "start_joinable_thread", "fork", "fork_exec", "posix_spawn", "system", "CreateProcess"}
# Bounds what the wait for the first test can cost.
MOST_EVENTS = 500000
HOOKS = os.path.dirname(__file__)
PID = os.getpid()


def new_record(suffix):
    return Record(os.environ[FOLDER_VARIABLE], suffix)


def load_shadowed():
    """Runs the sitecustomize that this one hides."""
    own, path = sys.modules.pop(__name__), sys.path[:]
    sys.path[:] = [folder for folder in path if folder != HOOKS]
    try:
        __import__(__name__)
    except ImportError:
        pass
    finally:
        sys.modules.setdefault(__name__, own)
        sys.path.insert(path.index(HOOKS) if HOOKS in path else len(path), HOOKS)


def failures_of(result):
    return [["", test.id(), "failed"] for test, _ in result.failures + result.errors]


def watch_unittest(unittest):
    """Its counts are read from its output, so a run that ends is dismissed. That output may be hidden, so failures are noted."""
    results = []

    def watching(start):
        def watched(self, *args, **named):
            record = quietly(new_record, ".jsonl")
            if record:
                quietly(record.write, runner="unittest", folder=os.getcwd())
                # What a test starts is not the suite.
                folder = os.environ.pop(FOLDER_VARIABLE)
                del results[:]
            try:
                results.append(start(self, *args, **named))
                return results[-1]
            finally:
                if record:
                    os.environ[FOLDER_VARIABLE] = folder
                    if results or hasattr(self, "result"):
                        result = getattr(self, "result", None) or results and results[-1]
                        quietly(record.write, state="dismissed", tests=quietly(failures_of, result) or [])

        return watched

    # The first also covers the loading of the tests, and the second a program that loads them itself.
    unittest.TestProgram.__init__ = watching(unittest.TestProgram.__init__)
    unittest.TextTestRunner.run = watching(unittest.TextTestRunner.run)


class UnittestFinder:
    """Waits for the import of unittest, which is too slow to do for every program."""

    is_searching = False

    def find_spec(self, name, path=None, target=None):
        if name != "unittest" or name in sys.modules or self.is_searching:
            return None
        from importlib.util import find_spec

        self.is_searching = True
        try:
            spec = find_spec(name)
        finally:
            self.is_searching = False
        execute = getattr(spec and spec.loader, "exec_module", None)

        def execute_and_watch(module):
            execute(module)
            quietly(watch_unittest, module)

        quietly(setattr, spec and spec.loader, "exec_module", execute_and_watch)
        return spec


def is_last(body, line):
    """Whether nothing is left for this block to do after the call on that line."""
    import ast

    node = next((each for each in body if each.lineno <= line <= each.end_lineno), None)
    if isinstance(node, ast.FunctionDef):
        return is_last(node.body, line)
    if node is None or node is not body[-1]:
        return False
    if isinstance(node, ast.If):
        return is_last(node.body, line) or is_last(node.orelse, line)
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    is_only_call = is_call and sum(isinstance(each, ast.Call) for each in ast.walk(node)) == 1
    return is_only_call or isinstance(node, (ast.Import, ast.ImportFrom))


def is_raise(body, line):
    import ast

    nodes = (node for statement in body for node in ast.walk(statement))
    return any(isinstance(node, ast.Raise) and node.lineno <= line <= node.end_lineno for node in nodes)


def has_asserted(body, called):
    """Whether the top level, or a function that was called, is a test under another name."""
    import ast

    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    nodes = (node for statement in body for node in ast.walk(statement))
    ran = [node for node in nodes if isinstance(node, definitions[:2]) and node.name in called]
    ran += [node for node in body if not isinstance(node, definitions)]
    return any(isinstance(node, ast.Assert) for each in ran for node in ast.walk(each))


def defines_tests(code):
    inner = (each for each in code.co_consts if isinstance(each, type(code)))
    return any(each.co_name.startswith("test") or defines_tests(each) for each in inner)


class FirstTestWait:
    """A profile function that removes itself when a test starts. Coverage tools and debuggers use another slot."""

    def __init__(self, file):
        self.file, self.called, self.events = file, set(), 0

    def __call__(self, frame, event, function):
        self.events += 1
        if event == "call" and frame.f_code.co_filename == self.file:
            self.called.add(frame.f_code.co_name)
            if frame.f_code.co_name.startswith("test"):
                sys.setprofile(None)
        elif self.events > MOST_EVENTS or event == "c_call" and function.__name__ in STARTERS:
            sys.setprofile(None)


def last_instruction(frame):
    from opcode import opname

    code, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return opname[code], argument


def has_returned(frame):
    return last_instruction(frame)[0].startswith("RETURN")


def find_main_frame():
    """Gives a list that gets the script's own frame when it starts. That frame later shows where the script ended."""
    found = []

    def look(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__") == "__main__":
            sys.setprofile(None)
            found.append(frame)
            file = frame.f_code.co_filename
            if os.environ.get(SCRIPT_VARIABLE) != file and defines_tests(frame.f_code):
                os.environ[SCRIPT_VARIABLE] = file
                sys.setprofile(FirstTestWait(file))

    if sys.getprofile() is None:
        sys.setprofile(look)
    return found


def watch_script(file):
    """Python does not tell its exit code to a hook, so this may have nothing to say."""
    import atexit
    from functools import partial, update_wrapper

    record = new_record(".program")
    record.write(file=file, args=sys.argv[1:])
    exits = []
    frames = []

    def note_exit(code, frame):
        calls = []
        del frames[:]
        while frame:
            calls.append((frame.f_code.co_filename, frame.f_lineno))
            frames.append(frame)
            frame = frame.f_back
        exits[:] = [(code, calls)]

    def end(is_leaving):
        wait = sys.getprofile()
        is_waiting = isinstance(wait, FirstTestWait)
        if is_waiting:
            sys.setprofile(None)
        import ast

        def note_uncalled_tests():
            if is_waiting and not has_asserted(body, wait.called):
                empty = new_record(".jsonl")
                empty.write(runner="python", folder=os.getcwd())
                empty.write(state="finished", tests=[])

        with open(file, "rb") as source:
            body = ast.parse(source.read()).body
        if not is_leaving and has_returned(main[0]):
            return note_uncalled_tests()
        # The script ended by a `raise` of its own, so an earlier exit was caught.
        own = [frame for frame in frames if frame.f_globals is main[0].f_globals]
        if not is_leaving and ("RAISE_VARARGS", 1) in map(last_instruction, main + own):
            del exits[:]
        # With no call of an exit function, something raised SystemExit.
        code, calls = exits[0] if exits else (0, [(file, main[0].f_lineno)])
        if code or hasattr(sys, "last_value"):
            record.write(exit=1)
            return record.note_ancestors()
        if all(is_last(body, line) for name, line in calls if os.path.realpath(name) == file):
            return note_uncalled_tests()
        if exits:
            record.write(exit=0, caller=os.path.realpath(calls[0][0]))
        elif not is_raise(body, main[0].f_lineno):
            record.write(exit=0, isCutShort=True)
            record.note_ancestors()

    def finish(is_leaving=False):
        # Where the end cannot be judged, the last line that was written stands.
        quietly(record.write, isUnknown=True)
        quietly(end, is_leaving)

    def watching(leave, is_immediate=False):
        def watched(*args, **named):
            codes = [each for each in args if not callable(each)] + list(named.values())
            if os.getpid() == PID:
                quietly(note_exit, codes[0] if codes else 0, sys._getframe(1))
                if is_immediate:
                    finish(True)
            return leave(*args, **named)

        return watched

    class Builtin(partial):
        """Like the original, it does not turn into a method in a class, and is pickled by its name."""

        def __reduce__(self):
            return self.__name__

    atexit.register(finish)
    sys.exit = update_wrapper(Builtin(watching(sys.exit)), sys.exit)
    os._exit = update_wrapper(Builtin(watching(os._exit, True)), os._exit)
    os._exit.__module__ = "os"
    type(exit).__call__ = watching(type(exit).__call__)
    main = find_main_frame()


def watch_imports(log):
    """Notes each file when it is found, as a server that is killed, or a fork, runs no exit handler."""
    from importlib.machinery import FileFinder

    # A test may replace these.
    find, open_file, write, close, encode = FileFinder.find_spec, os.open, os.write, os.close, os.fsencode
    stat, remove = os.stat, os.remove
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND

    def note(path):
        file = open_file(log, flags, 0o666)
        quietly(write, file, encode(path) + b"\0")
        close(file)

    def drop_stale_bytecode(spec):
        """Python compares whole seconds, so it misses an edit of the same size in the second of the last one."""
        if 0 < stat(spec.origin).st_mtime - stat(spec.cached).st_mtime < 1:
            remove(spec.cached)

    def find_and_note(*args, **named):
        spec = find(*args, **named)
        if spec and spec.origin:
            quietly(note, spec.origin)
            quietly(drop_stale_bytecode, spec)
        return spec

    FileFinder.find_spec = find_and_note


def watch():
    sys.meta_path.insert(0, UnittestFinder())
    script = sys.argv[0]
    if script.endswith(".py") and "test" in os.path.join(os.path.basename(os.getcwd()), script):
        watch_script(os.path.realpath(script))


if FOLDER_VARIABLE in os.environ and sys.version_info >= (3, 8):
    quietly(watch)
if LOADED_VARIABLE in os.environ:
    quietly(watch_imports, os.environ[LOADED_VARIABLE])
load_shadowed()
