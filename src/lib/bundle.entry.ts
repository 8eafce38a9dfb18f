// Loads a bundle with a bytecode cache in the user's cache folder, since compiling takes longer than most commands.
// Node can do this itself only from version 22. npm distrusts what it knows of a package whose folder was written to.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { tryOrUndefined } from './error.ts';
import { memoize } from './grouping.ts';
import { packagePath } from './package.ts';

const KEEP_MS = 30 * 24 * 3600_000;
const DIGEST_BYTES = 20;
/** V8 compiles a function when it is first called, so the first few runs each add theirs. */
const WARM_UP_RUNS = 8;

interface Cache {
  runs: number;
  bytecode: Buffer;
}

const loaded = new Map<string, unknown>();

/**
 * Runs `dist/NAME.cjs` once, as `require` would, and gives its exports. The bundle cannot import other files. Each `use`
 * calls other functions, so each has its own bytecode.
 */
export function loadBundle(name: string, use = basename(name)): unknown {
  if (!loaded.has(name)) loaded.set(name, runBundle(name, use));
  return loaded.get(name);
}

function cacheFolder(): string {
  const caches = process.env.XDG_CACHE_HOME || process.env.LOCALAPPDATA || join(homedir(), '.cache');
  return join(caches, 'install-gates', 'bytecode');
}

function runBundle(name: string, use: string): unknown {
  const filename = packagePath('dist', `${name}.cjs`);
  const source = readFileSync(filename);
  const cacheName = `${use}-${source.length}-${process.version}-${process.arch}`;
  // The bytecode only saves time, and the folder may be out of reach.
  const cache = tryOrUndefined(() => readCache(join(cacheFolder(), cacheName), source));
  const code = `(function(module,exports,require,__filename,__dirname){\n${source}\n})`;
  const script = new Script(code, { filename, lineOffset: -1, cachedData: cache?.bytecode });

  const runs = cache && !script.cachedDataRejected ? cache.runs : 0;
  if (runs < WARM_UP_RUNS)
    process.on('exit', () =>
      tryOrUndefined(() => writeCache(join(cacheFolder(), cacheName), source, script, runs + 1)),
    );

  const module = { exports: {} };
  // Each source file in a bundle asks for Node's modules again.
  const requireOnce = memoize(createRequire(filename));
  script.runInThisContext()(module, module.exports, requireOnce, filename, dirname(filename));
  return module.exports;
}

/**
 * V8 does not check that bytecode is complete or matches the source, so the cache file starts with a digest of both.
 */
function digestOf(source: Buffer, bytecode: Buffer): Buffer {
  // Not imported, so that a hook can start its runner before this loads.
  const { createHash } = process.getBuiltinModule('node:crypto');
  return createHash('sha1').update(source).update(bytecode).digest();
}

function readCache(file: string, source: Buffer): Cache | undefined {
  const content = readFileSync(file);
  const bytecode = content.subarray(DIGEST_BYTES + 1);
  const isValid = digestOf(source, bytecode).equals(content.subarray(0, DIGEST_BYTES));
  return isValid ? { runs: content.readUInt8(DIGEST_BYTES), bytecode } : undefined;
}

function writeCache(file: string, source: Buffer, script: Script, runs: number): void {
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true });
  for (const other of readdirSync(folder).map((name) => join(folder, name))) {
    if (Date.now() - statSync(other).mtimeMs > KEEP_MS) rmSync(other);
  }
  const bytecode = script.createCachedData();
  writeFileSync(file, Buffer.concat([digestOf(source, bytecode), Buffer.of(runs), bytecode]));
}
