export type Texts = Record<string, string>;

const filesOf = (count: number, file: (index: number) => [string, string]): Texts =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));

/** Twenty files a folder, and twenty folders a package. */
export const sourceFiles = (count: number, edition = 0): Texts =>
  filesOf(count, (index) => [
    `src/package-${Math.floor(index / 400)}/feature-${Math.floor(index / 20) % 20}/part-${index}.ts`,
    `export const part${index} = ${edition};\n`,
  ]);

export const planList = (verb: string, files: Texts): string =>
  Object.keys(files)
    .map((path) => `- ${verb}: ${path} — a new value`)
    .join('\n');

export const ADR_COUNT = 170;

const digits = (number: number) => String(number).padStart(4, '0');

export const adrPath = (number: number): string => `docs/adr/${digits(number)}-decision-${number}.md`;

const PARAGRAPH = `The board shows each order's number until it is collected, and the till rounds its tax down. Both read the
same queue, so a change to one must keep the other's order. See \`src/board.ts\` for the **present** rule:

- a number stays for ten minutes;
- 受け取りが済んだ番号は、すぐに消す。

`;

/** About 12 kB. Every tenth record supersedes the one before it. */
export function adrText(number: number, status = number % 10 === 9 ? 'Superseded' : 'Accepted'): string {
  const section = (title: string) => `## ${title}\n\n${PARAGRAPH.repeat(13)}`;
  return `# ADR-${digits(number)}: Decision ${number}

- Status: ${status}
- Date: 2024-05-01
- Supersedes: ${number % 10 === 0 ? `ADR-${digits(number - 1)}` : 'none'}
- Superseded by: ${number % 10 === 9 ? `ADR-${digits(number + 1)}` : 'none'}

${['Context', 'Decision', 'Consequences'].map(section).join('')}`;
}

export const adrFiles = (count = ADR_COUNT): Texts =>
  filesOf(count, (index) => [adrPath(index + 1), adrText(index + 1)]);
