// Measures how many of the bots' commits `versions` allows: the latest 40 in each git folder that is given.
// Usage: tsx scripts/measure-versions.ts GIT_DIR…
import { type Edit, editOf, objectsOf } from '../src/allow/edit.ts';
import { holdsVersions, refuseVersionChange } from '../src/allow/versions.ts';
import { diffTrees } from '../src/git/diff.ts';
import { readObjects } from '../src/git/objects.ts';
import type { Repo } from '../src/git/repo.ts';
import { git } from '../src/git/run.ts';

const COMMITS = 40;

/** Undefined for a commit that touches no manifest or lock file. */
function refusalsOf(repo: Repo, commit: string): string[] | undefined {
  const changes = diffTrees(repo, `${commit}^`, commit);
  const candidates = changes.filter(({ path }) => holdsVersions(path));
  if (candidates.length === 0) return undefined;
  const names = candidates.flatMap(objectsOf);
  const contents = new Map(readObjects(repo, names).map((object, index) => [names[index] ?? '', object?.content]));
  const edits = new Map<string, Edit>();
  for (const change of candidates) {
    const edit = editOf(change, contents);
    if (edit) edits.set(edit.path, edit);
  }
  const refuse = refuseVersionChange(changes, edits);
  const refusalOf = (path: string) => (edits.has(path) ? refuse(edits.get(path) as Edit) : 'another file');
  return changes.filter(({ path }) => refusalOf(path)).map(({ path }) => `${path}: ${refusalOf(path)}`);
}

let judged = 0;
let allowed = 0;
for (const folder of process.argv.slice(2)) {
  const repo = { root: folder, gitDir: folder, commonDir: folder };
  const byBots = git(repo, ['rev-list', '--no-merges', '-i', '--author=dependabot', '--author=renovate', 'HEAD']);
  const limit = judged + COMMITS;
  for (const commit of byBots.split('\n').filter(Boolean)) {
    const refusals = refusalsOf(repo, commit);
    if (!refusals) continue;
    if (refusals.length === 0) allowed++;
    else console.log(folder, commit.slice(0, 7), refusals.slice(0, 2).join('; '));
    if (++judged === limit) break;
  }
}
console.log(`${allowed} of ${judged} allowed`);
