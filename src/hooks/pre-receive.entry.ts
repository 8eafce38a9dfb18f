// The script that a server's pre-receive hook starts. It shares the push's bundle, and keeps no bytecode on the server.
import { createRequire } from 'node:module';
import { packagePath } from '../lib/package.ts';

const verdict: typeof import('./verdict.entry.ts') = createRequire(packagePath('dist/hooks/'))('./verdict.cjs');
verdict.preReceive();
