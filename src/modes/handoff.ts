import type { Design } from '../approval/record.ts';
import { anyOf, firstPlaceholder, isPlaceholder, type Parts, readParts } from './prose.ts';
import type { Handoff } from './records.ts';

export type Sections = Handoff['sections'];

const PARTS: Parts<keyof Sections> = {
  requirements: {
    heading: 'Requirements and results',
    names: anyOf('requirements|acceptance criteria|要件(?:適合)?(?:確認)?(?:結果)?'),
  },
  knownIssues: { heading: 'Known issues', names: anyOf('known issues|既知の?(?:課題|問題)(?:一覧)?') },
  laterCandidates: {
    heading: 'Later candidates',
    names: anyOf('later(?: candidates)?|follow ups?|今後の(?:候補|課題)'),
  },
  compromises: { heading: 'Compromises', names: anyOf('compromises|trade ?offs|妥協点') },
  notes: { heading: 'Handover notes', names: anyOf('(?:hand ?(?:over|off) )?notes|引き?継ぎ(?:事項|メモ|文書)?') },
};
const KEYS = Object.keys(PARTS) as (keyof Sections)[];

const sectionsFrom = (textOf: (key: keyof Sections) => string) =>
  Object.fromEntries(KEYS.map((key) => [key, textOf(key)])) as Sections;

export function readHandoff(text: string): Sections {
  const found = readParts(text, PARTS);
  return sectionsFrom((key) => found[key] ?? '');
}

/** One line for each requirement of the plans, waiting for its result. */
export function blankHandoff({ requirements, goal }: Design): Sections {
  const stated = requirements ?? goal ?? 'The requirement';
  const bullets = stated.split(/^(?:[-*+]|\d+[.)]) (?:\[.\] )?/m);
  const lines = (bullets.length > 1 ? bullets.slice(1) : bullets).map((text) => text.replace(/\s+/g, ' ').trim());
  return sectionsFrom((key) => (key === 'requirements' ? lines.map((line) => `- ${line} — TODO`).join('\n') : 'TODO'));
}

/** What keeps these sections from being a handoff. "None" is an answer, except for the requirements. */
export function unwrittenSections(sections: Sections): string[] {
  return KEYS.flatMap((key) => {
    const text = sections[key];
    const line = firstPlaceholder(text);
    if (line) return `"${PARTS[key].heading}" still has a placeholder: ${line}`;
    const isEmpty = isPlaceholder(text) || (key === 'requirements' && /^\W*(?:none|n\/a|なし)\W*$/i.test(text));
    return isEmpty ? `"${PARTS[key].heading}" is missing or empty` : [];
  });
}

/** As Markdown sections. */
export function formatSections(sections: Sections): string[] {
  return KEYS.map((key) => `## ${PARTS[key].heading}\n\n${sections[key]}`);
}
