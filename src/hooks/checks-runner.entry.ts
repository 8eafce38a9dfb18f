// The runner of checks.
import { runChecksJob } from '../checks/runs/checks-job.ts';
import { serve } from '../checks/runs/runner.ts';

serve(runChecksJob);
