import { isDeepStrictEqual } from 'node:util';
import type { JSONPath } from 'jsonc-parser';
import * as v from 'valibot';
import { parseDocument } from '../../config/document.ts';
import { append, nodeAt, remove, replace } from './json-text.ts';
import { type HookGroup, isOurCommand } from './vendors.ts';

// valibot takes an array for an object.
const notAList = v.custom((value) => !Array.isArray(value), 'must be an object, not a list');
const groupSchema = v.looseObject({ hooks: v.optional(v.array(v.looseObject({}))) });
const settingsSchema = v.pipe(
  notAList,
  v.looseObject({
    hooks: v.optional(v.pipe(notAList, v.record(v.string(), v.array(groupSchema)))),
    plansDirectory: v.optional(v.unknown()),
    disableAllHooks: v.optional(v.unknown()),
  }),
);

export function parseSettings(text: string, name: string) {
  return parseDocument(settingsSchema, text, name, `Correct ${name}, then run this command again.`);
}

interface Handler {
  event: string;
  group: number;
  index: number;
  value: object;
}

function ourHandlers(text: string, name: string): Handler[] {
  return Object.entries(parseSettings(text, name).hooks ?? {}).flatMap(([event, groups]) =>
    groups.flatMap(({ hooks = [] }, group) =>
      hooks.flatMap((value, index) => (isOurCommand(value.command) ? [{ event, group, index, value }] : [])),
    ),
  );
}

/** Adds our hooks, or brings them up to date where they stand. */
export function withHooks(original: string, name: string, groups: Record<string, HookGroup>): string {
  const handlers = ourHandlers(original, name);
  let text = withDefault(original, [], 'hooks', {});
  for (const [event, group] of Object.entries(groups)) {
    const present = handlers.find((handler) => handler.event === event);
    if (!present) {
      text = append(withDefault(text, ['hooks'], event, []), ['hooks', event], undefined, group);
      continue;
    }
    const groupPath = ['hooks', event, present.group];
    const wanted = { ...present.value, ...group.hooks[0] };
    if (!isDeepStrictEqual(wanted, present.value)) text = replace(text, [...groupPath, 'hooks', present.index], wanted);
    const isShared = nodeAt(text, [...groupPath, 'hooks'])?.children?.length !== 1;
    if (group.matcher && !isShared) text = replace(text, [...groupPath, 'matcher'], group.matcher);
  }
  return text;
}

/** Takes our hooks out, and what they leave empty unless the text from `before` the install had it too. */
export function withoutHooks(original: string, name: string, before: string): string {
  let text = original;
  const isEmpty = (path: JSONPath) => nodeAt(text, path)?.children?.length === 0;
  for (const { event, group, index } of ourHandlers(original, name).reverse()) {
    text = remove(text, ['hooks', event, group, 'hooks', index]);
    if (isEmpty(['hooks', event, group, 'hooks'])) text = remove(text, ['hooks', event, group]);
    for (const path of [['hooks', event], ['hooks']]) {
      if (isEmpty(path) && !nodeAt(before, path)) text = remove(text, path);
    }
  }
  return text;
}

export function withDefault(text: string, path: JSONPath, key: string, value: unknown): string {
  return nodeAt(text, [...path, key]) ? text : append(text, path, key, value);
}
