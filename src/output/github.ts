// Formats findings as GitHub Actions annotations.
import { randomUUID } from 'node:crypto';
import type { Finding, Severity } from '../findings/finding.ts';
import { count, printable, printableLines } from '../lib/text.ts';

type Level = 'error' | 'warning' | 'notice';

const LEVELS: [Severity, Level][] = [
  ['block', 'error'],
  ['warn', 'warning'],
  ['note', 'notice'],
];

/** GitHub drops the rest of a step's annotations silently. */
const SHOWN_PER_LEVEL = 10;

/** The findings as GitHub's workflow commands. */
export function annotations(findings: readonly Finding[]): string[] {
  return LEVELS.flatMap(([severity, level]) => {
    const all = findings.filter((finding) => finding.severity === severity);
    const shown = all.length > SHOWN_PER_LEVEL ? all.slice(0, SHOWN_PER_LEVEL - 1) : all;
    const lines = shown.map(({ code, path, line, message, detail, fix }) => {
      const text = [printable(message), detail, fix].filter(Boolean).join('\n\n');
      return annotation(level, { title: code, file: path, line }, text);
    });
    const rest = `${count(all.length - shown.length, 'more finding')}: the job's log lists them all`;
    return shown === all ? lines : [...lines, annotation(level, { title: 'gates' }, rest)];
  });
}

export function annotation(level: Level, place: { title: string; file?: string; line?: number }, text: string): string {
  const properties = Object.entries(place).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${level} ${printable(properties.join(','))}::${printableLines(text).replace(/[%\n]/g, encodeURIComponent)}`;
}

/** Wraps text for the job's log, so that the runner does not take any line of it for a workflow command. */
export function asPlainText(text: string): string {
  const token = randomUUID();
  return `::stop-commands::${token}\n${text}\n::${token}::`;
}

/** GitHub's runner takes commands from the files that these name, so the project's checks must not see them. */
export function hideCommandFiles(): void {
  for (const name of ['GITHUB_STEP_SUMMARY', 'GITHUB_ENV', 'GITHUB_PATH', 'GITHUB_OUTPUT', 'GITHUB_STATE']) {
    delete process.env[name];
  }
}
