// Lists the processes above this one, for the hooks inside a check's Node programs.
import { openSync } from 'node:fs';

/** `script` is a copy of bin/ancestors.sh. */
export function writeAncestors(script: string, file: string, path: string | undefined): void {
  // Every Node program of a check loads this module, and few fail.
  const { spawnSync } = require('node:child_process');
  spawnSync('sh', [script, String(process.ppid)], {
    env: { PATH: path },
    stdio: ['ignore', openSync(file, 'w'), 'ignore'],
  });
}
