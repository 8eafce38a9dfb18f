// The platform code in the real node.exe, and the agents' hook commands in cmd.exe, both under Wine.
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { VENDORS } from '../../src/vendors/index.ts';
import { agentRepo } from '../support/agent.ts';
import { assertPassed } from '../support/assert.ts';
import { writeFiles } from '../support/sandbox.ts';
import { driveC, onWindows, PACKAGE, setUpWindows, stopWine, wine } from './windows-wine.ts';

test.before(setUpWindows);
test.after(() => void stopWine());

const read = (path: string) => readFileSync(driveC(path), 'latin1');

test("git's paths and Node's come to one form", () => {
  writeFiles(driveC(), { 'dev/Paths/src/Board.ts': '' });
  const result = onWindows(({ nativePath, realPath, isWithin, spelledAsOnDisk }) => ({
    native: [nativePath('C:/dev/Paths'), nativePath('c:\\dev\\Paths'), realPath('c:/DEV/paths/new/file')],
    within: [isWithin('C:\\dev', 'C:\\dev\\a'), isWithin('C:\\', 'C:\\dev'), isWithin('src', 'src/a')],
    beside: isWithin('C:\\dev', 'C:\\devices'),
    spelled: spelledAsOnDisk('C:\\dev\\Paths', 'SRC/board.ts'),
  }));
  assert.equal(result, {
    native: ['C:\\dev\\Paths', 'C:\\dev\\Paths', 'C:\\dev\\Paths\\new\\file'],
    within: [true, true, true],
    beside: false,
    spelled: 'src/Board.ts',
  });
});

test("bash is git's own, though another comes first on PATH, and it gets paths with forward slashes", () => {
  writeFiles(driveC(), { 'dev/who.cjs': 'console.log(process.execPath, process.argv[2], process.env.PATH)' });
  const { output } = onWindows(({ runProgram }) =>
    runProgram('bash', ['C:\\dev\\who.cjs', 'C:\\dev\\app'], { env: { ...process.env, Path: process.env.PATH } }),
  );
  const git = 'C:\\Program Files\\Git';
  assert.match(output, `${git}\\usr\\bin\\bash.exe C:/dev/app ${git}\\mingw64\\bin;${git}\\usr\\bin;`);
});

test('a git with no bash gives an error that names the fix', () => {
  const env = { GIT_EXEC_PATH: 'C:/MinGit/mingw64/libexec/git-core' };
  const fix = onWindows(async ({ supervise }) => {
    try {
      return await supervise({ command: 'true', folder: 'C:\\', log: 'C:\\none.log', timeoutSeconds: 60 });
    } catch (error) {
      return error.fix;
    }
  }, env);
  assert.match(fix, 'Install the full Git for Windows');
});

test('a batch file starts, with its arguments whole, and a missing one fails', () => {
  writeFiles(driveC(), {
    'dev/a folder/tool.cmd': '@node C:\\dev\\args.cjs %*\r\n',
    'dev/args.cjs': 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 3',
  });
  const [tool, missing] = onWindows(({ runProgram }) => [
    runProgram('C:\\dev\\a folder\\tool', ['two words', 'file:../a.tgz']),
    runProgram('no-such-program', []),
  ]);
  assert.equal([tool.status, tool.output], [3, '["two words","file:../a.tgz"]']);
  assert.is.not(missing.status, 0);
});

test('npm test runs as a check, in the shell that it has without us, and its exit code counts', () => {
  writeFiles(driveC('dev/app'), {
    'package.json': JSON.stringify({ scripts: { test: 'echo ran on %OS% && runner' } }),
    'node_modules/.bin/runner.cmd': '@exit 3\r\n',
  });
  const { exit } = onWindows(({ supervise }) => {
    // PowerShell and cmd spell it this way.
    const { PATH, ...others } = process.env;
    const env = { ...others, Path: PATH };
    return supervise({ command: 'npm test', folder: 'C:\\dev\\app', env, log: 'C:\\npm.log', timeoutSeconds: 200 });
  });
  assert.match(read('npm.log'), 'ran on Windows_NT');
  assert.is(exit, 3);
});

test('doctor says that pipefail does not reach a package script', () => {
  writeFiles(driveC('dev/piped'), { 'package.json': JSON.stringify({ scripts: { test: 'jest | tail' } }) });
  const masks = onWindows(({ checkScript, stepsOf }) =>
    stepsOf(checkScript('C:\\dev\\piped', 'npm test')).map(({ mask }) => mask?.kind),
  );
  assert.is(masks[0], 'pipe');
});

// Wine's taskkill has no /T, so these follow the stand-in for bash, and not what that has started.
for (const cause of ['its time is up', 'the hook is killed']) {
  test(`a check is ended when ${cause}`, () => {
    const timeoutSeconds = cause === 'its time is up' ? 10 : 200;
    const job = { command: 'node C:\\dev\\endless.cjs', folder: 'C:\\dev', log: 'C:\\endless.log', timeoutSeconds };
    writeFiles(driveC(), {
      'bash.pid': '',
      'dev/endless.cjs': 'setTimeout(() => {}, 120000)',
      'dev/hook.cjs': `require(${JSON.stringify(`${PACKAGE}/dist/test/modules.cjs`)})
        .supervise(${JSON.stringify(job)}).then(({ exit }) => process.exit(exit))`,
    });
    const result = onWindows(
      async ({ childProcess, fs, isRunning }) => {
        const until = async (isTrue) => {
          for (let tries = 0; tries < 600 && !isTrue(); tries++) await new Promise((done) => setTimeout(done, 100));
          return Boolean(isTrue());
        };
        const bash = () => Number(fs.readFileSync('C:/bash.pid', 'utf8'));
        const hook = childProcess.spawn(process.execPath, ['C:\\dev\\hook.cjs'], { stdio: 'ignore' });
        const exit = new Promise((done) => hook.on('exit', done));
        const ran = await until(() => bash() && isRunning(bash()));
        if (process.env.KILL_HOOK) hook.kill('SIGKILL');
        return { ran, exit: await exit, ended: await until(() => !isRunning(bash())) };
      },
      cause === 'its time is up' ? {} : { KILL_HOOK: '1' },
    );
    assert.equal(result, { ran: true, exit: cause === 'its time is up' ? 124 : null, ended: true });
  });
}

test("a copied virtual environment, pnpm's launchers and the variables lead into the copy", () => {
  const launcher = (python: string) => `MZ\0\0#!${python}\r\nPK\x03\x04\0`;
  writeFiles(driveC('dev/py'), {
    '.venv/Scripts/pytest.exe': launcher('C:\\dev\\py\\.venv\\Scripts\\python.exe'),
    '.venv/Scripts/activate': 'A=C:\\dev\\py\\.venv B=/c/dev/py/.venv C=C:\\dev\\python',
    '.venv/Lib/site-packages/app.pth': 'C:\\dev\\py\\src\r\n',
    '.venv/Lib/site-packages/__editable___app_finder.py': "{'app': 'C:\\\\dev\\\\py\\\\src', 'x': 'D:\\\\x'}",
    '.venv/Lib/site-packages/__pycache__/old.pyc': '',
    'node_modules/.bin/jest.CMD': '@SET "NODE_PATH=C:\\dev\\py\\node_modules\\.pnpm"',
    'src/app.py': '',
  });
  const variables = onWindows(
    ({ Checkouts, mirror, variablesFor }) => {
      const repo = { root: 'C:\\dev\\py', gitDir: 'C:\\dev\\py\\.git', commonDir: 'C:\\dev\\py\\.git' };
      const checkouts = new Checkouts(repo);
      for (const path of ['.venv', 'node_modules']) mirror(checkouts, `${repo.root}\\${path}`, 'C:\\copy', path);
      return variablesFor({ repo, checkouts, folder: 'C:\\copy', scratch: 'C:\\scratch' }).PYTHONPATH;
    },
    { PYTHONPATH: 'c:/dev/py/src;C:\\dev\\py\\not-made-yet;C:\\other' },
  );
  assert.is(variables, 'C:\\copy\\src;C:\\copy\\not-made-yet;C:\\other');
  assert.is(read('copy/.venv/Scripts/pytest.exe'), launcher('C:\\copy\\.venv\\Scripts\\python.exe'));
  assert.is(read('copy/.venv/Scripts/activate'), 'A=C:\\copy\\.venv B=/c/copy/.venv C=C:\\dev\\python');
  assert.is(read('copy/.venv/Lib/site-packages/app.pth'), 'C:/copy/src\r\n');
  assert.is(read('copy/.venv/Lib/site-packages/__editable___app_finder.py'), "{'app': 'C:/copy/src', 'x': 'D:\\\\x'}");
  assert.is(read('copy/node_modules/.bin/jest.CMD'), '@SET "NODE_PATH=C:\\copy\\node_modules\\.pnpm"');
  assert.not.ok(existsSync(driveC('copy/.venv/Lib/site-packages/__pycache__')));
});

test("the installer's command line starts from cmd.exe", () => {
  writeFiles(driveC(), { 'help.cmd': `@node "${PACKAGE}\\bin\\install-gates.js" --help\r\n` });
  assertPassed(wine(['cmd', '/c', 'C:\\help.cmd']), '--dry-run');
});

/** Preloaded into the node.exe that is named git.exe. The report has the arguments before Node interprets them. */
const RECORD_CALL = `const fs = require('fs'), args = process.report.getReport().header.commandLine.slice(1);
  fs.writeFileSync('C:/call.json', JSON.stringify({ args, input: fs.readFileSync(0, 'utf8') }));
  process.exit();`;

const repo = agentRepo({ agents: Object.keys(VENDORS) });
const command = 'git push --no-verify';
const entry = (agent, event) => JSON.parse(repo.read(VENDORS[agent].settings)).hooks[event][0];

for (const [agent, handler, call] of [
  ['claude', entry('claude', 'PreToolUse').hooks[0], { tool_name: 'Bash', tool_input: { command } }],
  ['codex', entry('codex', 'PreToolUse').hooks[0], { tool_name: 'Bash', tool_input: { command } }],
  ['cursor', entry('cursor', 'preToolUse'), { tool_name: 'Shell', tool_input: { command } }],
  ['gemini', entry('gemini', 'BeforeTool').hooks[0], { tool_name: 'run_shell_command', tool_input: { command } }],
  ['copilot', entry('copilot', 'preToolUse'), { toolName: 'powershell', toolArgs: { command } }],
]) {
  test(`cmd.exe makes a git call of ${agent}'s hook, which real git answers with a denial`, () => {
    const line = handler.commandWindows ?? handler.powershell ?? handler.command;
    writeFiles(driveC(), {
      'call.json': '',
      'recorder/record.cjs': RECORD_CALL,
      'hook.json': JSON.stringify({ line, input: JSON.stringify(call) }),
    });
    const ending = onWindows(({ childProcess }) => {
      const { line, input } = require('C:/hook.json');
      const env = { ...process.env, PATH: 'C:\\recorder', NODE_OPTIONS: '--require C:/recorder/record.cjs' };
      const { status, stdout, stderr } = childProcess.spawnSync(line, { shell: true, env, input });
      return [status, `${stdout}${stderr}`];
    });
    assert.equal(ending, [0, '']);
    const { args, input } = JSON.parse(read('call.json'));
    assertPassed(repo.run('git', args, { cwd: repo.path('src'), input }), '"deny"');
  });
}

test.run();
