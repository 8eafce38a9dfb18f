// What make did in a run that exited 0 with no test report. It is asked, as includes and variables hide that from a reader.
import { commandEnvironment } from '../lib/environment.ts';
import { databaseOf, hasFlag, isUpToDate, type MakeCall } from '../lib/makefile.ts';
import type { Job } from '../lib/supervise.ts';
import { readLog } from './logs.ts';
import { type Reading, readCommand } from './masking.ts';

const TEST_GOALS = ['test', 'tests', 'spec', 'check'];

/** In any language, make ends a good run by quoting its goal only if it had nothing to do. It may then leave a folder. */
const LAST_QUOTED = /^make\s?[:：].*[`\p{QMark}]\s?(\w+)\s?\p{QMark}.*(?:\r?\nmake\s?[:：].*)?(?!\s*\S)/mu;

export interface ReadingAfterRun extends Reading {
  /** make runs no recipe for a goal that has the name of a folder, nor for a phony one that has lost its rule. */
  idleGoal?: string;
}

export function readAfterRun(job: Job): ReadingAfterRun {
  const calls: { call: MakeCall; database: string }[] = [];
  const environment = () => commandEnvironment(job.folder, job.env);
  const reading = readCommand(job.folder, job.command, (call) => {
    const database = databaseOf(call, environment());
    calls.push({ call, database });
    return database;
  });
  if (!reading.scripts.some(({ text }) => /\bmake\b/.test(text))) return reading;

  const quoted = LAST_QUOTED.exec(readLog(job.log))?.[1];
  const silentCalls = calls.filter(({ database }) => hasFlag(database, 's') || /^\.SILENT:$/m.test(database));
  const wasIdle = (goal: string) =>
    goal === quoted ||
    silentCalls.some(({ call }) => call.goals.includes(goal) && isUpToDate(call, goal, environment()));
  return { ...reading, idleGoal: TEST_GOALS.find(wasIdle) };
}
