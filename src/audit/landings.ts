// Reads the notes that `attest` wrote. Each says which commits landed together, how their tree did, and who reviewed it.
import { GITHUB_JOB_PATH, GITLAB_JOB_PATH } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import type { AuditedEvidence, AuditedLanding } from '../findings/json/audit.ts';
import { listTree, readObjects } from '../git/objects.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { count, plainText, shellQuote } from '../lib/text.ts';
import { type GatesNote, NOTES_REF, parseNote } from '../records/note.ts';
import type { CountedReview } from '../records/reviews.ts';
import type { CommitNode, Graph } from './graph.ts';
import type { AuditTarget } from './target.ts';
import { evidenceOf } from './trailers.ts';

export interface Landing {
  /** The target's tip before the change, and after it. */
  before: CommitNode;
  commit: CommitNode;
  /** The commits between the two that the range holds, oldest first. */
  nodes: CommitNode[];
  /** Those by reviewers that the config of `before` lists. */
  reviews: CountedReview[];
  evidence: AuditedEvidence[];
  summary: AuditedLanding;
}

/** By the id of the commit that each is on. */
export function readNotes(repo: Repo): Map<string, GatesNote> {
  const tip = resolveCommit(repo, NOTES_REF);
  const files = tip ? listTree(repo, tip) : [];
  const objects = readObjects(
    repo,
    files.map(({ id }) => id),
  );
  const notes = new Map<string, GatesNote>();
  for (const [index, { path }] of files.entries()) {
    const content = objects[index]?.content;
    const note = content && parseNote(plainText(content));
    // Git spreads many notes over folders, as in ab/cdef….
    if (note) notes.set(path.replaceAll('/', ''), note);
  }
  return notes;
}

/** The landing that each commit came with. Only a commit of the target's own line can have landed. */
export function findLandings(
  { nodes, boundary }: Graph,
  notes: ReadonlyMap<string, GatesNote>,
): Map<CommitNode, Landing> {
  const landings = new Map<CommitNode, Landing>();
  if (notes.size === 0) return landings;
  const byId = new Map([...boundary, ...nodes].map((node) => [node.id, node]));
  for (const commit of nodes.toReversed()) {
    const note = notes.get(commit.id);
    const before = note && byId.get(note.before);
    if (!note || !before || !commit.onTarget || !commit.policy.config) continue;
    const between = commitsBetween(nodes, before, commit).filter((node) => !landings.has(node));
    if (between.at(-1) !== commit) continue;
    const landing = landingOf(note, before, commit, between);
    for (const node of between) landings.set(node, landing);
  }
  return landings;
}

function landingOf(note: GatesNote, before: CommitNode, commit: CommitNode, nodes: CommitNode[]): Landing {
  const listed = new Set(before.policy.config?.approval.reviewers.map((login) => login.toLowerCase()));
  const reviews = note.reviews.filter(({ by }) => listed.has(by.toLowerCase()));
  const evidence = note.evidence.map((value) => evidenceOf(value, commit.tree));
  const reviewers = reviews.map(({ by }) => by);
  const summary = { sha: commit.id, pullRequest: note.pullRequest?.number, reviewers, evidence };
  return { before, commit, nodes, reviews, evidence, summary };
}

/** As `git rev-list --reverse before..commit`. In `nodes`, no parent comes before its child. */
function commitsBetween(nodes: readonly CommitNode[], before: CommitNode, commit: CommitNode): CommitNode[] {
  if (before.index >= 0 && before.index <= commit.index) return [];
  const between: CommitNode[] = [];
  const reached = new Set([commit]);
  const hidden = new Set([before]);
  for (let index = commit.index; reached.size > 0; index++) {
    const node = nodes[index] as CommitNode;
    const isBetween = reached.delete(node) && !hidden.has(node);
    if (isBetween) between.push(node);
    for (const parent of node.parents) {
      if (hidden.has(node)) hidden.add(parent);
      if (isBetween && parent.index >= 0) reached.add(parent);
    }
  }
  return between.reverse();
}

/** How to fetch the notes, if some landed commits are gaps with no note, and CI may have written one. */
export function notesHint(repo: Repo, target: AuditTarget | undefined, gaps: number): Finding[] {
  if (!target || gaps === 0) return [];
  const jobs = readObjects(
    repo,
    [GITHUB_JOB_PATH, GITLAB_JOB_PATH].map((path) => `${target.commit}:${path}`),
  );
  if (!jobs.some(Boolean) && !target.config?.approval.reviewers.length) return [];
  return [
    {
      code: 'audit/unfetched',
      severity: 'note',
      message: `CI's results and the reviews of ${count(gaps, 'commit')} may be in notes that this clone lacks`,
      fix: `Fetch them, then audit again: git fetch ${shellQuote(target.remote ?? 'origin')} +${NOTES_REF}:${NOTES_REF}`,
    },
  ];
}
