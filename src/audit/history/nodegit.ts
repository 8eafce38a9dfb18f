// The nodegit engine: reads commits through libgit2, as a second opinion on what history holds.
import { createRequire } from 'node:module';
import type { Repo } from '../../git/repo.ts';
import { GatesError } from '../../lib/error.ts';
import { packagePath } from '../../lib/package.ts';
import { type HistoryCommit, parseCommit } from './commit.ts';
import type { History, Span } from './history.ts';

// Declared here because nodegit's published types describe an older release.
interface NodeGit {
  Repository: { open(gitDir: string): Promise<Repository> };
}

interface Repository {
  odb(): Promise<{ read(id: Oid): Promise<{ size(): number; data(): { toBuffer(size: number): Buffer } }> }>;
  createRevWalk(): { push(id: string): number; hide(id: string): number; fastWalk(most: number): Promise<Oid[]> };
}

interface Oid {
  tostrS(): string;
}

const BATCH = 500;

const INSTALL = `Install it (a build takes 5 to 10 minutes and needs a C++ compiler, Python and libkrb5-dev):
  npm_config_build_from_source=true npm install --no-save nodegit@0.28.0-alpha.36
Or read the history with git: git gates audit --engine git`;

/** `folder` is where the user stands. */
export async function nodeGitWalk(repo: Repo, folder: string): Promise<History['walk']> {
  const repository = await loadNodeGit(folder)
    .Repository.open(repo.gitDir)
    .catch((error: Error) => {
      throw new GatesError(
        `nodegit cannot open a repository at ${folder}: ${error.message}`,
        'It reads neither SHA-256 nor reftable repositories. In one of those, use: git gates audit --engine git',
      );
    });
  return (span) => walk(repository, span);
}

async function* walk(repository: Repository, { tips, hidden }: Span): AsyncGenerator<HistoryCommit[]> {
  const objects = await repository.odb();
  const readCommit = async (id: Oid) => {
    const object = await objects.read(id).catch(refuse);
    return parseCommit(id.tostrS(), object.data().toBuffer(object.size()));
  };
  const walker = repository.createRevWalk();
  for (const id of tips) walker.push(id);
  for (const id of hidden) walker.hide(id);
  for (;;) {
    const ids = await walker.fastWalk(BATCH).catch(refuse);
    yield await Promise.all(ids.map(readCommit));
    if (ids.length < BATCH) return;
  }
}

function refuse(error: Error): never {
  throw new GatesError(
    `nodegit cannot read this history: ${error.message}`,
    'See what is damaged: git fsck\nThe git engine tolerates more damage: git gates audit --engine git',
  );
}

/** Looks from `folder` upward, then beside this package; Node adds NODE_PATH to both. */
function loadNodeGit(folder: string): NodeGit {
  const require = createRequire(packagePath('package.json'));
  let entry: string;
  try {
    entry = require.resolve('nodegit', { paths: [folder, packagePath()] });
  } catch {
    throw new GatesError('--engine nodegit needs the package nodegit, which is not installed', INSTALL);
  }
  // nodegit makes its buffers in a way that Node warns of, which a user can do nothing about.
  process.noDeprecation = true;
  try {
    return require(entry);
  } catch (error) {
    const [reason] = (error as Error).message.split('\n');
    throw new GatesError(`nodegit is installed but does not load in Node ${process.version}: ${reason}`, INSTALL);
  }
}
