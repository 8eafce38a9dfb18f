// The script of the process that owns a run: `runner.cjs KIND`. It loads the bundle for that kind of job.
import { loadBundle } from '../lib/bundle.entry.ts';

loadBundle(`hooks/${process.argv[2]}-runner`);
