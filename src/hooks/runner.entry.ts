// The script of the process that owns a run: `runner.cjs KIND`. It loads the bundle for that kind of job.
import { loadBundle } from '../lib/bundle.entry.ts';

if (process.argv[2] === 'checks') loadBundle('hooks/checks-runner');
else {
  const bundle = loadBundle('cli/main', 'runner') as {
    loadBranchRunner(): Promise<typeof import('./branch-runner.ts')>;
  };
  bundle.loadBranchRunner().then(({ serveBranchJob }) => serveBranchJob());
}
