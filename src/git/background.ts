import { spawn } from 'node:child_process';
import { GIT_FLAGS, type Place } from './run.ts';

/** Whether git exits 0. It runs meanwhile, so that a second look at a large tree need not wait for the first. */
export function gitSucceeds(place: Place, args: readonly string[]): Promise<boolean> {
  const env = { ...process.env, ...place.env };
  const child = spawn('git', [...GIT_FLAGS, ...args], { cwd: place.root, env, stdio: 'ignore' });
  return new Promise((resolve) => child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0)));
}
