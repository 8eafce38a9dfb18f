// The pre-push hook and the server's pre-receive hook. Each reads the refs being updated, and judges them.
import { readFileSync } from 'node:fs';
import { rememberPush } from '../branch/pushed.ts';
import { pushedRemote } from '../branch/remote.ts';
import { openBareRepo } from '../git/repo.ts';
import { runEntry } from '../output/exit.ts';
import { LONG_WAIT_MS } from '../output/progress.ts';
import { marks, printError } from '../output/terminal.ts';
import { judgePush, judgeReceived } from '../verdict/push.ts';
import { hookRepo } from './repo.ts';

export const prePush = (name = 'origin', url = name) =>
  runEntry(async () => {
    // The local name comes first and may hold spaces, as in HEAD@{1 day ago}.
    const updates = rowsOf(readFileSync(0, 'utf8')).map((row) => {
      const [newId = '', ref = '', oldId = ''] = row.slice(-3);
      return { ref, oldId, newId };
    });
    if (updates.length === 0) return 0;
    const repo = hookRepo();
    const options = { evidence: 'run', answersAtOnce: true } as const;
    const exitCode = await judgePush(repo, pushedRemote(repo, name, url), updates, options);
    const untracked = updates.filter(({ ref }) => name === url || ref.startsWith('refs/tags/'));
    const tips = untracked.map(({ newId }) => newId);
    if (exitCode === 0 && tips.length > 0) rememberPush(repo, tips);
    // Git connects before it runs this hook, and a server may not wait that long.
    if (exitCode === 0 && process.uptime() * 1000 > LONG_WAIT_MS)
      printError(`${marks.note} If the connection has dropped meanwhile, push again: that reuses the pass`);
    return exitCode;
  });

export const preReceive = () =>
  runEntry(() => {
    const updates = rowsOf(readFileSync(0, 'utf8')).map(([oldId = '', newId = '', ref = '']) => ({
      ref,
      oldId,
      newId,
    }));
    return judgeReceived(openBareRepo(), updates);
  });

function rowsOf(input: string): string[][] {
  return input
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
}
