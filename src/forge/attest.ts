// Tests what has landed, and keeps the results and the reviews as a note on it.
import { isProven } from '../checks/result.ts';
import { checkAffected } from '../checks/run.ts';
import type { Config } from '../config/schema.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git, runGit, tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { printable } from '../lib/text.ts';
import { formatNote, type GatesNote, NOTES_REF, parseNote } from '../records/note.ts';
import { EVIDENCE_KEY, evidenceTrailer, namesCommand, parseEvidence } from '../records/trailers.ts';
import { configInForce } from '../verdict/config.ts';
import { type Landing, landedState } from './landing.ts';
import { withReviewedChecks } from './verify.ts';

const PUSH_ATTEMPTS = 5;
const OUTGOING_REF = `${NOTES_REF}-outgoing`;
/** A runner has no git identity. */
const IDENTITY = ['-c', 'user.name=install-gates', '-c', 'user.email=install-gates@localhost'];

function subjectOf(repo: Repo, landing: Landing) {
  const state = withReviewedChecks(repo, landedState(repo, landing), landing.reviews);
  return { config: configInForce(repo, state), range: state.range };
}

/** Runs the checks on the landed tree. `evidence` has one `Gate-Evidence` value for each result. */
export async function testLanding(repo: Repo, landing: Landing, quiet: boolean) {
  const { config, range } = subjectOf(repo, landing);
  const { results } = await checkAffected(repo, { ...config, tree: range.tree, commit: landing.commit, range, quiet });
  const trailers = results.filter(isProven).map((result) => evidenceTrailer(result, range.tree));
  const evidence = trailers.map((trailer) => trailer.slice(`${EVIDENCE_KEY}: `.length).replaceAll('\n', ''));
  return { results, evidence };
}

/** `evidence` may come from a job that ran the project's code, so only results of this tree and these checks are kept. */
function resultsToNote(repo: Repo, landing: Landing, evidence: readonly string[], ref: string): string[] {
  const { config, range } = subjectOf(repo, landing);
  const isOwn = (value: string) => isResultOf(value, config, range.tree);
  const checkOf = (value: string) => parseEvidence(value)?.check;
  const fresh = evidence.filter(isOwn);
  const tested = new Set(fresh.map(checkOf));
  // A run that got no result, as after a failed set-up, says nothing against an earlier one.
  const earlier = parseNote(tryGit(repo, ['notes', `--ref=${ref}`, 'show', landing.commit]) ?? '')?.evidence ?? [];
  const kept = earlier.filter(isOwn).filter((value) => !tested.has(checkOf(value)));
  return [...new Set([...fresh, ...kept])];
}

function isResultOf(value: string, { checks }: Config, tree: string): boolean {
  const result = printable(value) === value ? parseEvidence(value) : undefined;
  if (!result || !tree.startsWith(result.tree)) return false;
  return Object.entries(checks).some(([name, { run }]) => name === result.check && namesCommand(result, run));
}

/** What landed, and the `Gate-Evidence` values of this run. */
interface Attestation {
  landings: readonly Landing[];
  evidence: readonly string[];
}

type Note = Landing & GatesNote;

export function writeNotes(repo: Repo, { landings, evidence }: Attestation, ref = NOTES_REF): Note[] {
  const notes = landings.map((landing) => ({ ...landing, evidence: resultsToNote(repo, landing, evidence, ref) }));
  for (const note of notes) {
    const input = formatNote(note);
    git(repo, [...IDENTITY, 'notes', `--ref=${ref}`, 'add', '--force', '--file=-', note.commit], { input });
  }
  return notes;
}

/** Adds the notes to origin's. Another merge's job may push in between, so it starts again from what is there then. */
export function pushNotes(repo: Repo, attestation: Attestation, gitEnv: NodeJS.ProcessEnv): Note[] {
  const options = { env: { ...gitEnv, GIT_TERMINAL_PROMPT: '0' } };
  const forget = () => git(repo, ['update-ref', '-d', OUTGOING_REF]);
  let refusal = '';
  let lastSeen: string | undefined;
  for (let attempt = 1; attempt <= PUSH_ATTEMPTS; attempt++) {
    forget();
    // This fails where origin has no notes yet. If it fails for another reason, the push is no fast-forward.
    runGit(
      repo,
      ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', 'origin', `${NOTES_REF}:${OUTGOING_REF}`],
      options,
    );
    const theirs = resolveCommit(repo, OUTGOING_REF);
    if (attempt > 1 && theirs === lastSeen) break;
    lastSeen = theirs;
    const notes = writeNotes(repo, attestation, OUTGOING_REF);
    const { status, stderr } = runGit(repo, ['push', '--quiet', 'origin', `${OUTGOING_REF}:${NOTES_REF}`], options);
    forget();
    if (status === 0) return notes;
    refusal = stderr;
  }
  forget();
  throw new GatesError(
    `origin refused the note\n${refusal.replace(/\/\/[^/\s]*@/g, '//')}`,
    'The job needs write access: contents: write on GitHub and Gitea, and on GitLab the variable GATES_PUSH_TOKEN.',
  );
}
