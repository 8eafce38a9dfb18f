import { tell } from '../report/output.ts';
import { printable } from '../report/text.ts';
import { library } from '../shell/library.ts';

const QUIET_MS = 500;
const PLAIN_NOTICE_MS = 10_000;

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Shows a job and its time once it is slow enough to wonder about: a spinner on a terminal, else one line. */
export async function withProgress<Result>(label: string, job: () => Promise<Result>): Promise<Result> {
  const started = Date.now();
  const isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  let spinner: { text: string; stop(): void } | undefined;
  const spin = () => {
    const text = `${printable(label)} (${duration(Date.now() - started)})`;
    spinner ??= library('yocto-spinner').default({ text, handleSignals: false }).start();
    spinner.text = text;
  };
  const timer = isTerminal ? setInterval(spin, QUIET_MS) : setTimeout(tell, PLAIN_NOTICE_MS, `${printable(label)}…`);
  try {
    return await job();
  } finally {
    clearTimeout(timer);
    spinner?.stop();
  }
}
