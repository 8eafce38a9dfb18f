// Shows what is running and for how long: as live lines on a terminal, and as occasional reminders in a log.
import { writeSync } from 'node:fs';
import { library } from '../lib/library.ts';
import { printable } from '../lib/text.ts';
import { printError } from './terminal.ts';

const TICK_MS = 200;
const SHOW_CURSOR = '\x1b[?25h';
const FIRST_REMINDER_MS = 5000;
const LONGEST_SILENCE_MS = 20_000;

/** A wait from which on it is worth a line of advice. */
export const LONG_WAIT_MS = 10_000;

export function duration(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** A function gives a label that changes, such as a count. */
type Label = string | (() => string);

export function withProgress<Result>(label: Label, job: () => Promise<Result>, quiet = false): Promise<Result> {
  const stop = startProgress(label, quiet);
  return job().finally(stop);
}

/** It is called with a job's number and label, and with the number alone when the job has ended. */
type Display = (id: number, label?: string) => void;

let display: Display | undefined;
let jobsSent = 0;

/** For a process whose progress another process shows. */
export function sendProgressTo(other: Display): void {
  display = other;
}

/** Shows a job and its time until the returned function is called. */
export function startProgress(label: Label, quiet = false): () => void {
  if (quiet) return () => {};
  const currentLabel = () => (typeof label === 'string' ? label : label());
  if (display) {
    const id = jobsSent++;
    display(id, currentLabel());
    return () => display?.(id);
  }
  const started = Date.now();
  const text = () => `${printable(currentLabel())} (${duration(Date.now() - started)})`;
  return process.stderr.isTTY && process.env.TERM !== 'dumb' ? spin(text) : remind(text);
}

/** The jobs that are running. They share one spinner, which has a line for each. */
const jobs = new Set<() => string>();
let spinner: { text: string; stop(): unknown } | undefined;
let ticker: NodeJS.Timeout | undefined;

function spin(text: () => string): () => void {
  const allLines = () => [...jobs].map((job) => job()).join('\n  ');
  const refresh = () => {
    if (spinner) spinner.text = allLines();
  };
  jobs.add(text);
  if (spinner) refresh();
  else {
    spinner = library('yocto-spinner').default({ text: allLines(), handleSignals: false }).start();
    // The spinner hides the cursor, and after Ctrl-C or a kill nothing would bring it back.
    // Not through the stream, where the spinner would wait for the end of the line.
    writeSync(process.stderr.fd, SHOW_CURSOR);
    ticker = setInterval(refresh, TICK_MS);
  }
  return () => {
    jobs.delete(text);
    if (jobs.size > 0) return refresh();
    clearInterval(ticker);
    spinner?.stop();
    spinner = undefined;
  };
}

/** A log gets a line now and then, so that a long wait does not look like a hang. */
function remind(text: () => string): () => void {
  let timer: NodeJS.Timeout;
  const remindAfter = (ms: number) => {
    timer = setTimeout(() => {
      printError(text());
      remindAfter(Math.min(ms * 2, LONGEST_SILENCE_MS));
    }, ms);
  };
  remindAfter(FIRST_REMINDER_MS);
  return () => clearTimeout(timer);
}
