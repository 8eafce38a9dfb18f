// Asks git, all at once, for what a commit's hooks need to know of the index.
import { committedConfigNames } from '../checks/local-checks.ts';
import type { Config } from '../config/schema.ts';
import { type Change, DIFF_STAGED, parseRawDiff } from '../git/diff.ts';
import { askFor, preloadObjects, READ_OBJECTS } from '../git/objects.ts';
import { type GitSetting, LIST_SETTINGS, type Repo, settingsIn } from '../git/repo.ts';
import { fieldsOf, gitEach } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';

export interface Staged {
  /** Its private index holds the tree, for as long as the job runs. */
  repoWithTree: Repo;
  tree: string;
  changes: readonly Change[];
  gitSettings: GitSetting[];
}

export function withStaged<Result>(repo: Repo, config: Config, job: (staged: Staged) => Promise<Result>) {
  return withPrivateIndex(repo, (repoWithTree) => {
    const configs = committedConfigNames(config);
    const commands = [
      DIFF_STAGED,
      ['write-tree'],
      READ_OBJECTS,

      LIST_SETTINGS,
    ] as const;
    const [diff, tree, objects, settings] = gitEach(repoWithTree, commands, askFor(configs));
    preloadObjects(repo, configs, objects);
    return job({
      repoWithTree,
      tree: tree.toString().trim(),
      changes: parseRawDiff(fieldsOf(diff)),
      gitSettings: settingsIn(settings),
    });
  });
}
