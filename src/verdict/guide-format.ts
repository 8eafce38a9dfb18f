// Presents the reading guide, as Markdown and for a terminal.
import { describeChanges } from '../gates/definitions.ts';
import { clipBytes } from '../lib/bytes.ts';
import { groupBy } from '../lib/grouping.ts';
import { count, listSome, printable } from '../lib/text.ts';
import { markdownCode, markdownText } from '../output/markdown.ts';
import { colour, marks } from '../output/terminal.ts';
import { GROUP_TITLES } from './groups.ts';
import type { Guide, GuideApproval, GuideFile } from './guide.ts';

const FIRST_TITLE = 'Read first: nobody has agreed to these';
const SCREENFUL = 20;
/** Of a group that does not fit the screen. */
const FILES_OF_LONG_GROUP = 4;
/** With these, the guide stays far below the 1 MiB at which GitHub drops a summary. */
const MOST_FOLDED_BYTES = 40_000;
const MOST_TEXT_BYTES = 400;
const MOST_NAME_BYTES = 120;
const MOST_NAMES = 6;
const MOST_UNPLANNED_NAMES = 30;

const clipped = (text: string) => clipBytes(text, MOST_TEXT_BYTES);
const approvalText = ({ by, standing }: GuideApproval) =>
  `Approved by ${by.replace(/ <.*/s, '')}: ${standing.join(', ')}`;
const restTitle = ({ first }: Guide) => (first.length > 0 ? 'Then, by risk' : 'Files, by risk');

function openingLines({ goals, approvals }: Guide): string[] {
  const lines = [...goals.map((goal) => `Goal: ${goal}`), ...approvals.map(approvalText)];
  return (lines.length > 0 ? lines : ['No plan is approved.']).slice(0, SCREENFUL).map(clipped);
}

/** How users' words and names are made safe. */
interface Style {
  text: (text: string) => string;
  code: (name: string) => string;
}

const MARKDOWN: Style = { text: markdownText, code: markdownCode };
const PLAIN: Style = { text: printable, code: printable };

function remarksOf({ unplanned, concerns, definitions, remark }: GuideFile, { text, code }: Style): string {
  const asCode = (name: string) => code(clipBytes(name, MOST_NAME_BYTES));
  const aboutUnplanned =
    unplanned.length > 0 ? [`${describeChanges(unplanned, MOST_UNPLANNED_NAMES, asCode)}, not in the plan`] : [];
  const first = [...aboutUnplanned, listSome(concerns.map(clipped).map(text), 3)].filter(Boolean).join('; ');
  const others = describeChanges(definitions, MOST_NAMES, asCode);
  if (first) return others ? `${first}. Also ${others}` : first;
  return [others, text(clipped(remark))].filter(Boolean).join(' — ');
}

/** Each group of the other files, split into those that are shown and those that are folded away. */
function groupsOf({ rest }: Guide) {
  const fits = rest.filter(({ group }) => group !== 'generated').length <= SCREENFUL;
  return [...groupBy(rest, ({ group }) => group)].map(([group, files]) => {
    const room = group === 'generated' ? 0 : fits ? files.length : FILES_OF_LONG_GROUP;
    // Where some must be folded, those that change definitions say the most.
    const ordered = fits ? files : files.toSorted((a, b) => b.definitions.length - a.definitions.length);
    return { title: GROUP_TITLES[group], shown: ordered.slice(0, room), folded: ordered.slice(room) };
  });
}

/** `level` is that of its headings, such as `###`. */
export function guideMarkdown(guide: Guide, level: string): string {
  const row = (file: GuideFile) => {
    const remarks = remarksOf(file, MARKDOWN);
    return `- ${markdownCode(clipped(file.path))} ${file.size}${remarks && `: ${remarks}`}`.trimEnd();
  };
  const list = (files: readonly GuideFile[]) => files.map(row).join('\n');
  const fold = (files: readonly GuideFile[], summary: string) => {
    let bytes = 0;
    const fitting = files.filter((file) => {
      bytes += Buffer.byteLength(row(file));
      return bytes <= MOST_FOLDED_BYTES;
    });
    const leftOut = files.length - fitting.length;
    const body = list(fitting) + (leftOut > 0 ? `\n- and ${leftOut} more` : '');
    return files.length > 0 ? `<details><summary>${summary}</summary>\n\n${body}\n\n</details>` : '';
  };

  const { first, rest } = guide;
  const moreFirst = first.slice(SCREENFUL);
  const firstBlocks = [
    `${level} ${FIRST_TITLE}`,
    list(first.slice(0, SCREENFUL)),
    fold(moreFirst, `${moreFirst.length} more`),
  ];
  const groupBlocks = groupsOf(guide).flatMap(({ title, shown, folded }) =>
    shown.length > 0
      ? [`**${title}**\n${list(shown)}`, fold(folded, `${folded.length} more`)]
      : [fold(folded, `${title}: ${count(folded.length, 'file')}`)],
  );
  return [
    ...openingLines(guide).map(markdownText),
    ...(first.length > 0 ? firstBlocks : []),
    ...(rest.length > 0 ? [`${level} ${restTitle(guide)}`, ...groupBlocks] : []),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function guideText(guide: Guide): string {
  const row = (file: GuideFile) => `${printable(file.path)}  ${file.size}  ${remarksOf(file, PLAIN)}`.trimEnd();
  const more = (amount: number) => (amount > 0 ? [`    … and ${amount} more: git gates verify --format markdown`] : []);
  const { first, rest } = guide;
  const firstLines = [
    colour.bold(FIRST_TITLE),
    ...first.slice(0, SCREENFUL).map((file) => `  ${marks.warn} ${row(file)}`),
    ...more(first.length - SCREENFUL),
  ];
  const groupLines = groupsOf(guide).flatMap(({ title, shown, folded }) =>
    shown.length > 0
      ? [`  ${title}`, ...shown.map((file) => `    ${row(file)}`), ...more(folded.length)]
      : [colour.dim(`  ${title}: ${count(folded.length, 'file')}`)],
  );
  return [
    ...openingLines(guide).map(printable),
    ...(first.length > 0 ? firstLines : []),
    ...(rest.length > 0 ? [colour.bold(restTitle(guide)), ...groupLines] : []),
  ].join('\n');
}
