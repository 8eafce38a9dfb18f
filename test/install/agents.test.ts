import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import * as v from 'valibot';
import { logNotice, readNotices, saveNotice } from '../../src/adr/notices.ts';
import { defaultConfig, parseConfig } from '../../src/config/read.ts';
import { isInstallerFile } from '../../src/gates/protected.ts';
import { openRepo } from '../../src/git/repo.ts';
import { agentAdvice, agentEdits, agentRemovals, detectAgents, hookEntries } from '../../src/install/agents/index.ts';
import { withInstructions, withoutInstructions } from '../../src/install/agents/instructions.ts';
import { withHooks, withoutHooks } from '../../src/install/agents/settings.ts';
import { AGENTS, VENDORS } from '../../src/vendors/index.ts';
import { TestAgent } from '../support/agent.ts';
import { assertPassed } from '../support/assert.ts';
import { testWith } from '../support/platform.ts';
import { gatedRepo, plainRepo } from '../support/repo.ts';
import { installGates } from '../support/wiring.ts';

const SETTINGS = '.claude/settings.json';
const THEIR_GROUP = { matcher: 'Bash', hooks: [{ type: 'command', command: './audit.sh' }] };
const THEIRS = { permissions: { allow: ['Bash(ls)'] }, hooks: { PreToolUse: [THEIR_GROUP] } };

function apply(repo, edits) {
  repo.write(Object.fromEntries(edits.map(({ path, content }) => [path, content])));
  return edits.map(({ path }) => path);
}
const install = (repo, agents = ['claude'], config = defaultConfig()) =>
  apply(repo, agentEdits(openRepo(repo.root), agents, config));
const uninstall = (repo) => apply(repo, agentRemovals(openRepo(repo.root)));

function repoWith(files) {
  const repo = plainRepo();
  repo.write(files);
  return repo;
}

test('an agent is offered where the repository shows signs of it', () => {
  const detected = (files) => detectAgents(openRepo(repoWith(files).root));
  assert.equal(detected({ 'README.md': '' }), []);
  assert.equal(detected({ 'CLAUDE.md': '' }), ['claude']);
  assert.equal(detected({ '.claude/x': '', 'AGENTS.md': '' }), ['claude', 'codex']);
});

test('a first install writes hooks, instructions and the skill; a second nothing; uninstall removes them all', () => {
  const repo = plainRepo();
  const written = install(repo, ['claude', 'codex']);
  assert.equal(written, [
    SETTINGS,
    'CLAUDE.md',
    '.claude/skills/gates-check/SKILL.md',
    '.codex/hooks.json',
    'AGENTS.md',
    '.agents/skills/gates-check/SKILL.md',
  ]);
  assert.is(JSON.parse(repo.read(SETTINGS)).plansDirectory, './plans');
  assert.is(repo.read(SETTINGS), `${JSON.stringify(JSON.parse(repo.read(SETTINGS)), null, 2)}\n`);
  assert.match(repo.read('CLAUDE.md'), 'git gates check');
  assert.equal(install(repo, ['claude', 'codex']), []);
  uninstall(repo);
  assert.equal(written.filter(repo.has, repo), []);
});

for (const agent of AGENTS) {
  test(`${agent}: the files need no plan at install, a second install changes nothing, and uninstall removes them`, () => {
    const repo = plainRepo();
    const written = install(repo, [agent]);
    assert.equal(written.filter(isInstallerFile), written);
    assert.equal(install(repo, [agent]), []);
    assert.ok(detectAgents(openRepo(repo.root)).includes(agent));
    uninstall(repo);
    assert.equal(written.filter(repo.has, repo), []);
  });
}

test("a team's own Cursor and Gemini settings come back to the byte, and later hooks keep the version", () => {
  const theirs = {
    [VENDORS.cursor.settings]: '{ "version": 1, "hooks": { "stop": [{ "command": "./audit.sh" }] } }\n',
    [VENDORS.gemini.settings]: '{\n  "ui": {},\n  "hooks": { "enabled": true, "disabled": ["slow"] }\n}\n',
  };
  const repo = plainRepo(theirs);
  install(repo, ['cursor', 'gemini', 'copilot']);
  const copilot = JSON.parse(repo.read(VENDORS.copilot.settings));
  copilot.hooks.agentStop.push({ bash: './audit.sh' });
  repo.write({ [VENDORS.copilot.settings]: JSON.stringify(copilot) });
  uninstall(repo);
  for (const [path, text] of Object.entries(theirs)) assert.is(repo.read(path), text);
  assert.equal(JSON.parse(repo.read(VENDORS.copilot.settings)), {
    version: 1,
    hooks: { agentStop: [{ bash: './audit.sh' }] },
  });
});

test('hooks from an earlier release still answer, and an upgrade replaces them in place', () => {
  const command = 'd=$PWD; [ -f "$d/.husky/gates" ] && exec sh "$d/.husky/gates" agent tool claude';
  const earlier = { hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command, timeout: 60 }] }] } };
  const repo = gatedRepo({ files: { [SETTINGS]: JSON.stringify(earlier) } });
  assert.is(new TestAgent(repo).bash('git commit -n').decision, 'deny');
  assert.match(agentAdvice(openRepo(repo.root), defaultConfig())[0], 'out of date');
  install(repo);
  assert.equal(JSON.parse(repo.read(SETTINGS)).hooks.PreToolUse, [hookEntries('claude', defaultConfig()).PreToolUse]);
});

test("the hooks keep to the keys and types of SchemaStore's claude-code-settings, which allows no others", () => {
  const handler = v.strictObject({
    type: v.literal('command'),
    command: v.pipe(v.string(), v.minLength(1)),
    commandWindows: v.optional(v.string()),
    timeout: v.pipe(v.number(), v.gtValue(0)),
  });
  const groups = v.array(v.strictObject({ matcher: v.optional(v.string()), hooks: v.array(handler) }));
  const hooks = v.record(
    v.picklist(['SessionStart', 'PreToolUse', 'PostToolUse', 'Stop', 'SubagentStart', 'SubagentStop']),
    groups,
  );
  const repo = plainRepo();
  install(repo, ['claude', 'codex']);
  assert.ok(v.is(v.strictObject({ hooks, plansDirectory: v.string() }), JSON.parse(repo.read(SETTINGS))));
  assert.ok(v.is(v.strictObject({ hooks }), JSON.parse(repo.read('.codex/hooks.json'))));
});

test('install --agent and uninstall do all this from the command line', () => {
  const repo = plainRepo({ [SETTINGS]: JSON.stringify(THEIRS), 'CLAUDE.md': '# Rules\n' });
  installGates(repo, '--agent', AGENTS.join());
  assert.is(new TestAgent(repo).bash('git commit --no-verify').decision, 'deny');
  assertPassed(repo.gates('uninstall'));
  const signs = AGENTS.flatMap((agent) => VENDORS[agent].signs);
  assert.is(repo.git('status', '--porcelain', '--', '.agents', ...signs), '');
});

for (const [saved, text] of Object.entries({
  'on one line': JSON.stringify(THEIRS),
  'with tabs': `${JSON.stringify(THEIRS, null, '\t')}\n`,
  'on Windows': `\uFEFF${JSON.stringify(THEIRS, null, 4).replaceAll('\n', '\r\n')}`,
  'with comments': `{\n  // ours\n  "hooks": { "PreToolUse": [${JSON.stringify(THEIR_GROUP)},] }, // why\n}\n`,
})) {
  test(`settings saved ${saved} keep what they held, and come back to the byte`, () => {
    const repo = repoWith({ [SETTINGS]: text });
    install(repo);
    assert.match(repo.read(SETTINGS), /audit\.sh.*agent tool claude/s);
    assert.is(/(?<!\r)\n/.test(repo.read(SETTINGS)), /(?<!\r)\n/.test(text));
    assert.equal(install(repo), []);
    uninstall(repo);
    assert.is(repo.read(SETTINGS), text);
  });
}

test('any settings and any instructions come back to the byte', () => {
  const groups = hookEntries('claude', defaultConfig());
  const hooks = fc.dictionary(fc.constantFrom('Stop', 'PreToolUse', 'Other'), fc.array(fc.constant(THEIR_GROUP)));
  const settings = fc.record({ model: fc.string(), hooks, env: fc.constant({}) }, { requiredKeys: [] });
  const prose = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '#') });
  const property = fc.property(settings, fc.constantFrom(0, 2, '\t'), prose, (value, indent, notes) => {
    const text = JSON.stringify(value, null, indent);
    const installed = withHooks(text, SETTINGS, groups);
    assert.equal(JSON.parse(installed).hooks.Stop.at(-1), groups.Stop);
    assert.is(withoutHooks(installed, SETTINGS, text), text);
    assert.is(withoutInstructions(withInstructions(notes, 'CLAUDE.md', 'plans'), 'CLAUDE.md'), notes);
  });
  fc.assert(property, { seed: 1 });
});

for (const text of ['{ "plansDirectory": "./plans", "hooks": {} }\n', '{ "plansDirectory": "notes" }\n', '{}\n']) {
  test(`${text.trim()} is restored after the install was committed`, () => {
    const repo = plainRepo({ [SETTINGS]: text });
    install(repo);
    repo.commit({});
    uninstall(repo);
    assert.is(repo.read(SETTINGS), text);
  });
}

test('what a person added after the install outlives the uninstall', () => {
  const repo = plainRepo();
  install(repo);
  const settings = JSON.parse(repo.read(SETTINGS));
  settings.hooks.Stop[0].hooks.push(THEIR_GROUP.hooks[0]);
  repo.write({ [SETTINGS]: JSON.stringify(settings), 'CLAUDE.md': `${repo.read('CLAUDE.md')}Use tabs.\n` });
  uninstall(repo);
  assert.equal(JSON.parse(repo.read(SETTINGS)), { hooks: { Stop: [{ hooks: THEIR_GROUP.hooks }] } });
  assert.is(repo.read('CLAUDE.md'), 'Use tabs.\n');
});

test('slower checks make doctor ask for a new install, which gives the Stop hook the time', () => {
  const repo = plainRepo();
  install(repo);
  const config = parseConfig('{ "version": 1, "checks": { "test": { "run": "make", "timeout": 1000 } } }');
  assert.match(agentAdvice(openRepo(repo.root), config)[0], 'git gates install --agent claude');
  install(repo, ['claude'], config);
  assert.equal(
    JSON.parse(repo.read(SETTINGS)).hooks.Stop.map(({ hooks }) => hooks[0].timeout),
    [3060],
  );
  assert.equal(agentAdvice(openRepo(repo.root), config), []);
});

testWith('symlinks')('a CLAUDE.md that links to or imports AGENTS.md gets the block once, through that file', () => {
  const linked = repoWith({ 'AGENTS.md': '# Rules\n' });
  symlinkSync('AGENTS.md', linked.path('CLAUDE.md'));
  for (const repo of [linked, repoWith({ 'AGENTS.md': '# Rules\n', 'CLAUDE.md': '@AGENTS.md\r\n' })]) {
    assert.equal(
      install(repo, ['claude', 'codex']).filter((path) => !path.startsWith('.')),
      ['AGENTS.md'],
    );
    uninstall(repo);
    assert.is(repo.read('AGENTS.md'), '# Rules\n');
  }
});

test('settings that cannot be read are refused with the file and the cause', () => {
  for (const [text, problem] of [
    ['{\n"model": }', /settings\.json:2: not valid JSON/],
    ['[]', /must be an object/],
    ['{ "hooks": [] }', /"hooks" must be an object/],
    ['{ "hooks": { "Stop": "x" } }', /"hooks.Stop" must be Array/],
  ]) {
    assert.throws(() => install(repoWith({ [SETTINGS]: text })), problem);
  }
});

test('doctor suggests asking once 25 notices are logged with at most 5% wrong', () => {
  const repo = openRepo(plainRepo().root);
  const log = () => logNotice(repo, { kind: 'superseded', paths: ['docs/adr/0001-a.md'], text: 'superseded' });
  const markWrong = (index) => saveNotice(repo, { ...readNotices(repo)[index], wrong: true });
  const advice = (config = defaultConfig()) => agentAdvice(repo, config).join();
  for (let logged = 0; logged < 24; logged++) log();
  assert.is(advice(), '');
  log();
  markWrong(0);
  assert.match(advice(), /25 ADR notices.*1 marked wrong.*agents\.supersededRead/);
  assert.is(advice(parseConfig('{ "version": 1, "agents": { "supersededRead": "ask" } }')), '');
  markWrong(1);
  assert.is(advice(), '');
});

test('with reviewers, an agent is told to put its plan in the pull request', () => {
  assert.match(withInstructions('', 'CLAUDE.md', 'plans', 'en', true), "pull request's description");
  assert.not.match(withInstructions('', 'CLAUDE.md', 'plans'), 'pull request');
});

test.run();
