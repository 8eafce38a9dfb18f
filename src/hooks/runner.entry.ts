// The script of the process that owns a run: `runner.cjs KIND`. It loads the bundle for that kind of job.
import { loadBundle } from '../lib/bundle.entry.ts';

if (process.argv[2] === 'checks') loadBundle('hooks/checks-runner');
else (loadBundle('hooks/verdict') as typeof import('./verdict.entry.ts')).serveBranchJob();
