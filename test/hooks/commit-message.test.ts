import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBlocked, assertPassed } from '../support/assert.ts';
import { assertEvidence, evidenceOf, treeOf } from '../support/evidence.ts';
import { gatedRepo, plainRepo, STARTING_FILES } from '../support/repo.ts';
import { projectRoot } from '../support/sandbox.ts';

const OLD = 'Gate-Evidence: test exit=0 tree=0000000000000000';
const NEW = 'Gate-Evidence: new';
const SIGN_OFF = 'Signed-off-by: A <a@example.test>';
const SCISSORS = '# ------------------------ >8 ------------------------';

const bare = plainRepo(STARTING_FILES);
const tree = treeOf(bare);

function afterHook(
  message: string | Buffer,
  editor: string,
  settings: Record<string, string> = {},
  pendingTree = tree,
) {
  const settingLines = Object.entries(settings).map(([key, value]) => `${key.toLowerCase()} ${value}\n`);
  const pending = `2 ${pendingTree}\n${settingLines.join('')}${NEW}\n`;
  bare.write({ '.gates/config.json': '', '.git/COMMIT_EDITMSG': message, '.git/gates-trailers': pending });
  const env = { GIT_EDITOR: editor };
  assertPassed(
    bare.run('sh', [`${projectRoot}/bin/dispatch.sh`, 'hook', 'commit-msg', '.git/COMMIT_EDITMSG'], { env }),
  );
  return bare.read('.git/COMMIT_EDITMSG');
}

for (const [story, message, expected, editor = ':', settings] of [
  ['a subject', 'Fix\n', `Fix\n\n${NEW}\n`],
  ['no final newline', 'Merge it', `Merge it\n\n${NEW}\n`],
  ['a subject that looks like a trailer', 'fix: it\n', `fix: it\n\n${NEW}\n`],
  ['a subject that starts with #', '#123 fix\n', `#123 fix\n\n${NEW}\n`],
  ['a subject about our own key', 'Gate-Plan: rename the key\n', `Gate-Plan: rename the key\n\n${NEW}\n`],
  ['amend! with a new subject', 'amend! Old\n\nfix: it\n', `amend! Old\n\nfix: it\n\n${NEW}\n`],
  ['amend! with trailers', 'amend! Old\n\nfix: it\n\nRefs: 1\n', `amend! Old\n\nfix: it\n\nRefs: 1\n${NEW}\n`],
  ['amend! with no new message', `amend! Old\n\n${OLD}\n`, 'amend! Old\n\n'],
  ['fixup!', 'fixup! fix: it\n', `fixup! fix: it\n\n${NEW}\n`],
  ['a message emptied of all but a late result', '\nGate-Evidence-For: test exit=0 tree=0\n', '\n', 'vi'],
  ['an old pending check', 'Fix\n\nGate-Pending: test tree=0\n', `Fix\n\n${NEW}\n\n`],
  [
    'a comment string with a space',
    `Fix\n# > ${SCISSORS.slice(2)}\ndiff\n`,
    `Fix\n\n${NEW}\n# > ${SCISSORS.slice(2)}\ndiff\n`,
    'vi',
    { 'core.commentString': '# >' },
  ],
  ['other trailers', `Fix\n\nRefs: 1\n  and 2\n${SIGN_OFF}\n`, `Fix\n\nRefs: 1\n  and 2\n${NEW}\n${SIGN_OFF}\n`],
  ['a sign-off under a note', `Fix\n\n[a note]\n${SIGN_OFF}\n`, `Fix\n\n[a note]\n${NEW}\n${SIGN_OFF}\n`],
  ['only a sign-off below the subject', `Fix\n\n${OLD}\n${SIGN_OFF}\n`, `Fix\n\n${NEW}\n${SIGN_OFF}\n`],
  ['prose with a colon', 'Fix\n\nNote: this\nis prose\n', `Fix\n\nNote: this\nis prose\n\n${NEW}\n`],
  ['a link at the end', 'Fix\n\nhttps://example.test\n', `Fix\n\nhttps://example.test\n\n${NEW}\n`],
  ['a divider', 'Fix\n\n---\nmore\n', `Fix\n\n---\nmore\n\n${NEW}\n`],
  ['old trailers', `Fix\n\n${OLD}\n${OLD}\ngate-plan: x\n`, `Fix\n\n${NEW}\n\n`],
  ['old trailers mid-body', `Fix\n\n${OLD}\n\nMore\n`, `Fix\n\n\nMore\n\n${NEW}\n`],
  ['keys that only start like ours', 'Fix\n\nGate: 1\nGate-Planner: 2\n', `Fix\n\nGate: 1\nGate-Planner: 2\n${NEW}\n`],
  ['a quoted trailer', `Fix\n\n    ${OLD}\n`, `Fix\n\n    ${OLD}\n\n${NEW}\n`],
  ['CRLF', `Fix\r\n\r\nRefs: 1\r\n${OLD}\r\n`, `Fix\r\n\r\nRefs: 1\r\n${NEW}\n`],
  ['shell and awk syntax', '直す $(x) `y` \\n %s &\n', `直す $(x) \`y\` \\n %s &\n\n${NEW}\n`],
  ["the user's separators", 'Fix\n\nCloses #1\n', `Fix\n\nCloses #1\n${NEW}\n`, ':', { 'trailer.separators': ':#' }],
  ['comments', 'Fix\n# note\n', `Fix\n\n${NEW}\n# note\n`, 'vi'],
  ['scissors', `Fix\n${SCISSORS}\n${OLD}\n`, `Fix\n\n${NEW}\n${SCISSORS}\n${OLD}\n`, 'vi'],
  ['another comment character', '#1 fix\n; note\n', `#1 fix\n\n${NEW}\n; note\n`, 'vi', { 'core.commentChar': ';' }],
  ['an automatic one', '#1 fix\n; note\n', `#1 fix\n\n${NEW}\n; note\n`, 'vi', { 'core.commentChar': 'auto' }],
  ['comments that git keeps', '#1 fix\n', `#1 fix\n\n${NEW}\n`, 'vi', { 'commit.cleanup': 'scissors' }],
  ['only a comment that git strips', '#1 fix\n', '#1 fix\n', ':', { 'commit.cleanup': 'strip' }],
  ['only comments, from the editor `:`', '\n# Please enter\n', '\n# Please enter\n'],
  ['only old trailers', `\n${OLD}\nGate-Plan: x\n`, '\n', 'vi'],
]) {
  test(`a message with ${story}`, () => assert.is(afterHook(message, editor, settings), expected));
}

test('trailers that were left for another tree are dropped', () => {
  const other = bare.git('rev-parse', 'HEAD:src');
  assert.is(afterHook('Fix\n', ':', {}, other), 'Fix\n');
});

const commitIn = (repo, editor: string, ...flags: string[]) =>
  repo.run('git', ['commit', ...flags], { env: { GIT_EDITOR: editor } });
const typing = (text: string) => `f() { { echo '${text}'; cat "$1"; } > "$1.new"; mv "$1.new" "$1"; }; f`;

test('git still refuses an empty, comment-only, sign-off-only or unedited message', () => {
  const repo = gatedRepo({ files: { 'my template.txt': 'Why:\n# Say why\n' } });
  const head = repo.git('rev-parse', 'HEAD');
  repo.write({ 'src/board.ts': 'wider' });
  repo.git('add', '-A');
  assertBlocked(commitIn(repo, 'true', '-m', ''));
  assertBlocked(commitIn(repo, 'true', '--verbose'));
  assertBlocked(commitIn(repo, 'true', '--signoff'));
  assertBlocked(commitIn(repo, 'true', '-t', 'my template.txt', '--signoff'));
  assertBlocked(commitIn(repo, 'true', '--templ', 'my template.txt', '--verbose'));
  repo.git('config', 'commit.template', 'my template.txt');
  assertBlocked(commitIn(repo, 'true'));
  assert.is(repo.git('rev-parse', 'HEAD'), head);

  assertPassed(commitIn(repo, typing('Widen'), '--verbose'));
  assertEvidence(repo, 0);
  assert.not.match(repo.git('log', '-1', '--format=%B'), 'diff --git');
});

test("the user's trailer settings change nothing, and a hand-written trailer is replaced", () => {
  const repo = gatedRepo({ config: { checks: { test: { run: 'false' } } } });
  for (const [key, value] of [
    ['where', 'start'],
    ['ifExists', 'doNothing'],
    ['ifMissing', 'doNothing'],
  ])
    repo.git('config', `trailer.${key}`, value);
  repo.commit({ 'src/board.ts': 'wider' }, `#123 fix\n\n${OLD}\nGate-Plan: made-up`);
  assertEvidence(repo, 1);
  assert.match(repo.git('log', '-1', '--format=%B'), /^#123 fix\n\nGate-Evidence: [^\n]+$/);
});

test('a file staged from the editor leaves the commit with no evidence rather than wrong evidence', () => {
  const repo = gatedRepo();
  repo.write({ 'src/board.ts': 'wider' });
  repo.git('add', '-A');
  assertPassed(commitIn(repo, `echo late > src/tax.ts; git add src; ${typing('Widen')}`), 'git gates stamp');
  assert.equal(evidenceOf(repo), []);
});

test("git's settings for messages reach the hook in a real commit", () => {
  const repo = gatedRepo();
  repo.git('config', 'core.commentChar', ';');
  repo.git('config', 'commit.cleanup', 'strip');
  assert.is.not(repo.tryCommit({ 'src/board.ts': 'wider' }, '; only a comment').status, 0);
  repo.commit({}, '#1 fix');
  assert.match(repo.git('log', '-1', '--format=%B'), /^#1 fix\n\nGate-Evidence: /);
});

test('a message that cannot be written again in full, as on a full disk, stays as it was typed', () => {
  const message = `Fix\n\n${'A long story.\n'.repeat(500)}`;
  const pending = `2 ${tree}\n${NEW}\n`;
  bare.write({ '.gates/config.json': '', '.git/COMMIT_EDITMSG': message, '.git/gates-trailers': pending });
  const withSmallFiles = 'trap "" XFSZ; ulimit -f 1; exec sh "$0" hook commit-msg .git/COMMIT_EDITMSG';
  const { status } = bare.run('sh', ['-c', withSmallFiles, `${projectRoot}/bin/dispatch.sh`]);
  assert.is.not(status, 0);
  assert.is(bare.read('.git/COMMIT_EDITMSG'), message);
});

test.run();
