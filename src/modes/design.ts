// A plan's design sections: reading them, finding those that a mode needs and lacks, and writing a template.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isSameText, openPlanFile, type PlanFile, planFilesIn, undecidedPlans } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import type { Mode } from '../config/schema.ts';
import { type Repo, repoPath } from '../git/repo.ts';
import { clipBytes } from '../lib/bytes.ts';
import { unlessGatesError } from '../lib/error.ts';
import { readText } from '../lib/files.ts';
import type { Language, Translated } from '../lib/locale.ts';
import { MAX_PLAN_BYTES } from '../plan/plan.ts';
import { DESIGN_ITEMS, type Design, type DesignItem, type PlanRecord } from '../records/record.ts';
import { recordsAt } from '../records/stored.ts';
import { expectedMode } from './assess.ts';
import { declaredIntent } from './intent.ts';
import { designItemsOf, hasNeed } from './needs.ts';
import {
  acceptedHeadings,
  headingIn,
  isOnlyNone,
  isUnwritten,
  readLabelled,
  readNamedSections,
  type SectionNames,
  wholeNamePattern,
} from './sections.ts';

// A record has a size limit, and its sections must leave room for the file list.
const LONGEST_SECTION_BYTES = 16_000;

export const DESIGN_SECTIONS: SectionNames<DesignItem> = {
  problem: {
    heading: 'Problem',
    japanese: '課題',
    also: ['Background', 'Context', '背景'],
    names: wholeNamePattern(
      'problems?(?: statement| definition)?|background|context|motivation|(?:解決(?:する|したい)|現状の)?(?:課題|問題)(?:点|の?定義)?|背景',
    ),
  },
  goal: {
    heading: 'Goal',
    japanese: '目的',
    also: ['Objective', 'Purpose', '目標'],
    names: wholeNamePattern('goals?|objectives?|purpose|aims?|目的|目標|ゴール'),
  },
  nonGoals: {
    heading: 'Non-goals',
    japanese: 'やらないこと',
    also: ['Out of scope', '対象外'],
    names: wholeNamePattern(
      'non ?goals?|out of scope|not in scope|非(?:目的|目標|ゴール)|やらないこと|対象外|スコープ外',
    ),
  },
  requirements: {
    heading: 'Acceptance criteria',
    japanese: '受け入れ条件',
    also: ['Requirements', '要件'],
    names: wholeNamePattern(
      '(?:acceptance|success) criteria|requirements|done when|受け?入れ?(?:条件|基準)|完了条件|要件',
    ),
  },
  specification: {
    heading: 'Specification',
    japanese: '仕様',
    also: ['Behaviour'],
    names: wholeNamePattern(
      '(?:functional |technical )?spec(?:ification)?s?|(?:expected )?behaviou?r|(?:機能|詳細)?仕様',
    ),
  },
  constraints: { heading: 'Constraints', japanese: '制約', names: wholeNamePattern('constraints|制約(?:条件|事項)?') },
  alternatives: {
    heading: 'Alternatives',
    japanese: '代替案',
    also: ['Options', '選択肢'],
    names: wholeNamePattern(
      '(?:considered |rejected |other )?(?:alternatives?|options)(?: considered)?|alternative approaches|(?:検討した)?(?:代替案|選択肢)',
    ),
  },
  approach: {
    heading: 'Chosen approach',
    japanese: '実装方針',
    also: ['Approach', 'Solution', '採用案'],
    names: wholeNamePattern(
      '(?:(?:chosen|selected|proposed|recommended|implementation|technical) )?(?:approach|solution)|chosen option|decision|' +
        '採用(?:する|した)?(?:案|方針|アプローチ)|(?:実装|設計)?方針|アプローチ|解決策',
    ),
  },
  risks: {
    heading: 'Risks',
    japanese: 'リスク',
    also: ['懸念事項'],
    names: wholeNamePattern('(?:known )?risks?(?: assessment| analysis)?|リスク|懸念(?:点|事項)?'),
  },
  testApproach: {
    heading: 'Test approach',
    japanese: 'テスト方針',
    also: ['Testing', 'Verification', '検証方法'],
    names: wholeNamePattern(
      '(?:test(?:ing)?|verification) (?:approach|plan|strategy)|testing|verification|how to test|(?:テスト|検証)(?:方針|計画|方法|戦略|観点)|検証',
    ),
  },
  rollback: {
    heading: 'Rollback plan',
    japanese: 'ロールバック計画',
    also: ['Rollback', '切り戻し手順'],
    names: wholeNamePattern(
      '(?:roll ?back|back ?out)(?: plan| strategy| procedure)?|(?:ロールバック|切り?戻し)(?:計画|手順|方針|方法)?',
    ),
  },
};

const DESIGN_LABEL = wholeNamePattern('design(?: doc(?:ument)?| file)?|設計(?:書|ファイル|ドキュメント)?');
const NAMED_FILE = /\]\(([^()]+\.md)\)|`([^`]+\.md)`|^(?:see )?(\S+\.md)\b/i;
const MAY_BE_NONE: DesignItem[] = ['nonGoals', 'alternatives', 'risks', 'constraints'];

/** What an approval copies from a plan besides its file list, so that a clone without the plan can judge it. */
export function recordedDetails({ text, plan }: PlanFile): Pick<PlanRecord['plan'], 'mode' | 'intent' | 'design'> {
  const labelled = readLabelled(text);
  return {
    mode: plan.mode,
    intent: declaredIntent(labelled),
    design: written(readNamedSections(text, DESIGN_SECTIONS, labelled)),
  };
}

/** The design of the newest plan that awaits a decision, and the mode that it leads to, while none is approved. */
export function draftDesign(repo: Repo, branchState: BranchState): { design: Design; mode: Mode } | undefined {
  const { approvals, policy, range } = branchState;
  if (approvals.length > 0) return undefined;
  const [file] = undecidedPlans(planFilesIn(join(repo.root, policy.scope.plans)), recordsAt(repo, range.tip));
  if (file === undefined) return undefined;
  const source = openPlanFile(repo, file);
  const plan = { title: source.name, ...recordedDetails(source) };
  return {
    design: { ...namedDesign(repo, source), ...plan.design },
    mode: expectedMode(branchState, [{ plan, entries: source.plan.entries }]).mode,
  };
}

/** The approvals' design, with the sections that only the plan files hold, if those are here and as approved. */
export function fullDesignOf(repo: Repo, approvals: readonly PlanRecord[]): Design {
  return designOf(
    approvals.map(({ plan }) => {
      const { file } = plan;
      const source = file && unlessGatesError(() => openPlanFile(repo, join(repo.root, file)));
      if (!source || !isSameText(source, plan.sha256)) return { plan };
      return {
        plan: { ...plan, design: { ...namedDesign(repo, source), ...recordedDetails(source).design, ...plan.design } },
      };
    }),
  );
}

/** The designs of several plans add up. */
export function designOf(plans: readonly Pick<PlanRecord, 'plan'>[]): Design {
  return Object.fromEntries(
    DESIGN_ITEMS.flatMap((item) => {
      const texts = new Set(plans.flatMap(({ plan }) => written(plan.design)?.[item] ?? []));
      return texts.size > 0 ? [[item, [...texts].join('\n\n')]] : [];
    }),
  );
}

export function missingItems(mode: Mode, design: Design): DesignItem[] {
  return DESIGN_ITEMS.filter((item) => designItemsOf(mode).includes(item) && !design[item]);
}

export const headingsOf = (items: readonly DesignItem[]): string =>
  items.map((item) => DESIGN_SECTIONS[item].heading).join(', ');

/** One line for each section, with the headings that are accepted for it. */
export const headingChoices = (items: readonly DesignItem[]): string =>
  ['One heading from each line will do:', ...items.map((item) => `  ${acceptedHeadings(DESIGN_SECTIONS[item])}`)].join(
    '\n',
  );

/** As Markdown sections. */
export function formatDesign(design: Design, marks = '##'): string[] {
  return DESIGN_ITEMS.flatMap((item) =>
    design[item] ? `${marks} ${DESIGN_SECTIONS[item].heading}\n\n${design[item]}` : [],
  );
}

/** The sections that are more than placeholders; undefined if there is none. */
function written(sections: Design = {}): Design | undefined {
  const kept = DESIGN_ITEMS.flatMap((item) => {
    const text = clipBytes(sections[item] ?? '', LONGEST_SECTION_BYTES);
    const saysNothing = isUnwritten(text) || (isOnlyNone(text) && !MAY_BE_NONE.includes(item));
    return saysNothing ? [] : [[item, text]];
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The sections of the file that a plan names as its design. */
export function namedDesign(repo: Repo, source: PlanFile): Design | undefined {
  const file = designFileOf(repo, source)?.file;
  const design = file && readText(file, repoPath(repo, file), MAX_PLAN_BYTES);
  return design ? written(readNamedSections(design, DESIGN_SECTIONS, readLabelled(design))) : undefined;
}

/** The path that a plan gives for its design, and the file there. Nothing outside the repository enters a record. */
export function designFileOf(repo: Repo, { name, text }: PlanFile): { path: string; file?: string } | undefined {
  if (!/\.md\b/i.test(text)) return undefined;
  const { mention = '' } = readNamedSections(
    text,
    { mention: { heading: 'Design', japanese: '設計', names: DESIGN_LABEL } },
    readLabelled(text),
  );
  const path = NAMED_FILE.exec(mention.slice(0, 500))?.slice(1).find(Boolean);
  if (!path) return undefined;
  // A bare path is from the root, and a link from the plan's folder.
  const file = [join(repo.root, path), join(repo.root, dirname(name), path)].find(
    (each) => existsSync(each) && !repoPath(repo, realpathSync(each)).startsWith('../'),
  );
  return { path, file };
}

/** Written as HTML comments, so that a section which nobody has filled in counts as empty. */
const HINTS: Record<DesignItem, Translated> = {
  problem: { en: 'What is wrong or missing today, and for whom.', ja: 'いま何が問題で、誰が困っているか。' },
  goal: {
    en: 'What will be true when this is done, in a sentence or two.',
    ja: '完了したときにどうなっているかを、1〜2 文で。',
  },
  nonGoals: { en: 'What this change leaves alone on purpose.', ja: 'この変更であえて手を付けないこと。' },
  requirements: {
    en: 'Optional: one result a line that can be observed. The handoff asks how each one turned out.',
    ja: '任意: 確認できる結果を 1 行に 1 つずつ。引き継ぎの際に、それぞれの結果を記入します。',
  },
  specification: { en: 'The behaviour: inputs, outputs and errors.', ja: '振る舞い（入力、出力、エラー）。' },
  constraints: { en: 'Limits that the solution must keep to.', ja: '実装が守らなければならない条件。' },
  alternatives: {
    en: 'The other ways that were weighed, and why each one lost.',
    ja: 'ほかに検討した案と、採用しなかった理由。',
  },
  approach: { en: 'How it will be built.', ja: 'どのように実装するか。' },
  risks: { en: 'What could go wrong, and what guards against it.', ja: '起こりうる問題と、その対策。' },
  testApproach: { en: 'Which tests will show that it works.', ja: 'どのテストで動作を確認するか。' },
  rollback: {
    en: 'The sign to act on, the steps back, and what happens to the data.',
    ja: '切り戻す判断基準、その手順、データの扱い。',
  },
};

/** A plan with the sections that it has already, and an empty one for each other that its mode needs. */
export function formatPlan(
  { title, mode, intent, design }: PlanRecord['plan'],
  list: string,
  language: Language = 'en',
): string {
  const hasHandoff = mode && hasNeed(mode, 'handoff');
  const wanted = ['goal', ...(mode ? designItemsOf(mode) : []), ...(hasHandoff ? ['requirements'] : [])];
  const sections = DESIGN_ITEMS.filter((item) => design?.[item] || wanted.includes(item)).map(
    (item) =>
      `## ${headingIn(language, DESIGN_SECTIONS[item])}\n\n${design?.[item] ?? `<!-- ${HINTS[item][language]} -->`}`,
  );
  const [modeLabel, intentLabel] = language === 'ja' ? ['モード', '種別'] : ['Mode', 'Intent'];
  return [`# ${title}`, mode && `${modeLabel}: ${mode}`, intent && `${intentLabel}: ${intent}`, ...sections, list]
    .filter(Boolean)
    .join('\n\n');
}
