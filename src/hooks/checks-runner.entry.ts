// The runner of checks.
import { type ChecksInput, runChecksJob } from '../checks/runs/checks-job.ts';
import { serve } from '../checks/runs/runner.ts';
import { survey } from '../git/worktree.ts';
import { tryOrUndefined } from '../lib/error.ts';

// One that bin/dispatch.sh has started is ready before the hook has a job for it.
const early = process.argv[3] === 'early' ? tryOrUndefined(() => survey({ root: process.cwd() })) : undefined;

serve<ChecksInput>((turn, job) => runChecksJob(turn, job, job.input.ranNoTasks ? early : undefined));
