// The script that a server's pre-receive hook starts. It shares the push's bundle, and keeps no bytecode on the server.
import { createRequire } from 'node:module';
import { packagePath } from '../lib/package.ts';

const push: typeof import('./push.entry.ts') = createRequire(packagePath('dist/hooks/'))('./push.cjs');
push.preReceive();
