// Risk modes: all that the other folders may use.
export {
  expectedMode,
  isPlanOptional,
  modeNamed,
  modeOfChanges,
  modeSoFar,
  refuseUnknownMode,
  whyMode,
  withChosenMode,
} from './assess.ts';
export { type Completion, type ConditionState, completionOf } from './completion.ts';
export { contextOf, formatContext } from './context.ts';
export { designOf, draftDesign, formatPlan, headingsOf, missingItems, namedDesign, recordedDetails } from './design.ts';
export { formatExpectedMode, formatNeeds, gatesOf, missingDesignFile, modeLine } from './format.ts';
export { explainMode, judgeMode, type ModeOptions } from './gate.ts';
export {
  blankHandoff,
  formatDraft,
  readHandoff,
  type Sections,
  unansweredCriteria,
  unwrittenSections,
} from './handoff.ts';
export { formatHandoff, handoffFacts, proofLedger, runLedger, storedLedger } from './handoff-report.ts';
export { intentOf } from './intent.ts';
export { hasNeed, modesMatter, skillsOf } from './needs.ts';
export { readFindingsFile, reviewPrompt } from './review.ts';
export { judgeReviews } from './rules.ts';
export { proveTestFirst } from './test-first.ts';
