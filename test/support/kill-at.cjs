// Preloaded into a command under test: signals its whole process group at the Nth point where it changes something.
// KILL_AT is "SIGNAL N FILE", and FILE is told which point that was: after a program that writes, after a
// rename or a copy, or halfway through a write.
const childProcess = require('node:child_process');
const fs = require('node:fs');

const [signal, nth, markFile] = process.env.KILL_AT.split(' ');
const { writeFileSync } = fs;
const WRITING_GIT = /^(add|checkout-index|clean|commit-tree|hash-object|read-tree|update-index|update-ref|write-tree)$/;
let points = 0;
let depth = 0;

function point(name, lastDeed) {
  if (depth > 0 || ++points !== Number(nth)) return;
  depth++;
  lastDeed?.();
  writeFileSync(markFile, name);
  process.kill(0, signal);
  depth--;
}

function watch(owner, name, before, after) {
  const original = owner[name];
  owner[name] = (...args) => {
    before?.(...args);
    depth++;
    let result;
    try {
      result = original(...args);
    } finally {
      depth--;
    }
    after?.(...args);
    return result;
  };
}

watch(fs, 'writeFileSync', (file, content) => {
  if (String(file).includes('gates-input-')) return;
  point(`half of ${file}`, () => writeFileSync(file, content.slice(0, content.length >> 1)));
});
for (const name of ['renameSync', 'copyFileSync']) watch(fs, name, undefined, (_, to) => point(`after ${name} ${to}`));
watch(childProcess, 'spawn', undefined, (program, args) => point(`after starting ${program} ${args.at(-1)}`));
watch(childProcess, 'spawnSync', undefined, (program, args) => {
  const step = program === 'git' ? args.find((word) => WRITING_GIT.test(word)) : program;
  if (step) point(`after ${step}`);
});
require('node:module').syncBuiltinESMExports();
