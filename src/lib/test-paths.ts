// Classifies a file by its path alone: a test, test data, or the runner's config and set-up.
import { memoize } from './grouping.ts';

export type TestRole =
  /** Source that a known framework collects. */
  | 'test'
  | 'snapshot'
  /** Fixtures, mocks, helpers and whatever else lies in a folder of tests. */
  | 'data'
  /** Code that the runner loads before the tests, such as conftest.py. */
  | 'setup'
  /** A config file or script that is wholly the runner's. */
  | 'runner'
  /** A file with test settings among others, such as package.json. */
  | 'manifest';

interface Naming {
  source: RegExp;
  /** File names that the language's runners collect. */
  byName: RegExp;
  /** Places where some runners collect every source file, whatever its name. */
  byFolder?: RegExp;
}

const NAMING: Record<string, Naming> = {
  javascript: {
    source: /(?<!\.d)\.([cm]?[jt]s|[jt]sx)$/,
    byName: /[._-](test|spec)\.\w+$|\.(e2e|cy)\.\w+$|(^|\/)test\.\w+$/,
    byFolder: /(^|\/)(__tests__|tests?|spec|e2e)\//,
  },
  python: {
    source: /\.py$/,
    byName: /(^|\/)(test_[^/]*|tests?|[^/]*_test)\.py$/,
    byFolder: /(^|\/)tests?\/test[^/]*$/,
  },
  go: { source: /\.go$/, byName: /^(?!(.*\/)?[._]).*_test\.go$/ },
  rust: {
    source: /\.rs$/,
    byName: /(^|\/)tests\/([^/]+|[^/]+\/main)\.rs$|(^|[/_])tests?\.rs$/,
    byFolder: /(^|\/)tests\//,
  },
  java: {
    source: /\.java$/,
    byName: /^(?!(.*\/)?src\/main\/)(.*\/)?(Test[A-Z]\w*|\w*(Tests?|TestCase|IT))\.java$/,
    byFolder: /(^|\/)(src\/\w*[tT]est|tests?)\//,
  },
  csharp: { source: /\.cs$/, byName: /(Tests?|Specs?|Facts)\.cs$/, byFolder: /(^|[/.])([tT]ests?|\w+Tests|Specs)\// },
  ruby: { source: /\.rb$/, byName: /_(spec|test)\.rb$|(^|\/)(test|spec)\/(.*\/)?(test|spec)_[^/]*$/ },
};

const SNAPSHOT =
  /(^|\/)(__snapshots__|__image_snapshots__|[^/]+-snapshots)\/|\.(snap|snapshot|ambr|golden)$|\.(approved|verified)\.\w+$/;
const DATA_FOLDER =
  /(^|\/)(testdata|test[-_]data|(__)?fixtures(__)?|__mocks__)\/|(^|\/)(tests?|specs?|__tests__|e2e)\/(.*\/)?fixture\//;
const NAMED_HELPER = /(^|\/)_*test[-_]?(utils?|helpers?|support)\.\w+$|(^|\/)test(util|helper)s?\/[^/]+\.go$/i;
const HELPER = /(^|\/)(tests?|specs?|__tests__|e2e)\/(.*\/)?_*(support|helpers?|utils?|common|mocks?)(\/|\.\w+$)/;
const TEST_FOLDER = /(^|\/)(tests?|spec|__tests__|e2e|src\/\w+Test|[^/]+\.\w*Tests?)\//;
/** Tests in a language that no parser reads, such as `tax_test.dart`. */
const OTHER_TEST =
  /([._-](test|spec)|[a-z](Tests?|Spec))\.(sh|bats|c|cc|cpp|dart|exs|kt|lua|php|scala|swift|zig)$|\.feature$/;
const AMBIGUOUS = /(^|\/)(test-[^/]+|spec|[^/]+Spec)\.[cm]?[jt]sx?$|(^|\/)test[^/]*\.py$/;
const SOURCE_OR_PROSE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less|html|graphql|proto|pyi?|go|rs|java|kt|scala|cs|rb|rake|php|swift|dart|exs?|c|cc|cpp|h|hpp|lua|zig|mdx?|markdown|rst|adoc|txt)$/;
// Among a web application's routes, test/ is part of a URL.
const ROUTE = /(^|\/)(app|pages|routes|api)\/(.*\/)?(route|page|layout|index|\+\w+)\.\w+$/;

const fileNamed = (...names: string[]) => new RegExp(`^(?:.*/)?(?:${names.join('|')})$`, 's');

const SETUP = fileNamed(
  String.raw`(jest|vitest|playwright|cypress|ava|karma)([.-][\w-]+)*[.-]setup(\.[\w-]+)*\.[cm]?[jt]sx?`,
  String.raw`(setup[-_.]?[tT]ests?|tests?[-_.]?[sS]etup|global[-_.]?([sS]etup|[tT]eardown)|setup[-_.]?([jJ]est|[vV]itest))\.[cm]?[jt]sx?`,
  String.raw`(tests?|spec|__tests__|e2e)/(setup|teardown)\.([cm]?[jt]sx?|sh)`,
  String.raw`conftest\.py|(spec|rails|test)_helper\.rb`,
);

const RUNNER = fileNamed(
  String.raw`(jest|vitest|playwright|cypress|ava|karma)([.-][\w-]+)*[.-](config|conf|workspace|projects|preset)(\.[\w-]+)*\.([cm]?[jt]sx?|json)`,
  String.raw`(tests?|spec|__tests__|e2e)/run\.([cm]?[jt]sx?|sh)|(run[-_]?)?tests?\.(sh|bash)`,
  String.raw`\.mocharc(\.\w+)?|mocha\.opts|node\.config\.json|\.rspec|\.(c8|nyc|coverage)rc(\.\w+)?`,
  String.raw`cucumber\.(json|ya?ml)|behave\.ini|\.behaverc`,
  String.raw`\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.config/nextest\.toml`,
  String.raw`junit-platform\.properties|testng\.xml|xunit\.runner\.json|[^/]*\.runsettings`,
);

const MANIFEST = fileNamed(
  String.raw`package\.json|deno\.jsonc?|bunfig\.toml|vite\.config\.[cm]?[jt]s`,
  String.raw`pnpm-workspace\.yaml|(turbo|nx|lerna|project)\.json|go\.work`,
  String.raw`pyproject\.toml|setup\.cfg`,
  String.raw`Cargo\.toml|\.cargo/config(\.toml)?`,
  String.raw`pom\.xml|build\.gradle(\.kts)?|[^/]+\.csproj`,
  String.raw`Rakefile|(GNUm|M|m)akefile|\.?[jJ]ustfile|Taskfile\.ya?ml`,
);

const namingOf = (path: string) => Object.values(NAMING).find(({ source }) => source.test(path));

/** Undefined for a file that has nothing to do with tests. A Rust source file may still hold some. */
export const testRoleOf = memoize(classify);

function classify(path: string): TestRole | undefined {
  if (isInstalled(path) || /(^|\/)(README|CLAUDE|AGENTS)\.md$/.test(path)) return undefined;
  if (SNAPSHOT.test(path)) return 'snapshot';
  if (DATA_FOLDER.test(path)) return 'data';
  if (SETUP.test(path)) return 'setup';
  if (RUNNER.test(path) || /^cucumber\.[cm]?js$/.test(path)) return 'runner';
  if (MANIFEST.test(path)) return 'manifest';
  if (hasTestName(path) || OTHER_TEST.test(path)) return 'test';
  if (ROUTE.test(path) && !path.includes('__tests__/')) return undefined;
  if (HELPER.test(path) || NAMED_HELPER.test(path)) return 'data';
  if (namingOf(path)?.byFolder?.test(path)) return 'test';
  return TEST_FOLDER.test(path) ? 'data' : undefined;
}

/** The folder that alone makes a file look like test support, if products use its name too, as in `src/spec/parse.js`. */
export function doubtfulFolderOf(path: string): string | undefined {
  const [, parent = '', name, rest = ''] = /^((?:.*?\/)??)(spec|fixtures)\/(.*)$/s.exec(path) ?? [];
  if (!name || !namingOf(path) || testRoleOf(parent + rest) || HELPER.test(path)) return undefined;
  // RSpec and Jasmine keep their suites there.
  const isConvention = path.endsWith('.rb') || (parent === '' && namingOf(path) === NAMING.javascript);
  return isConvention || !isTestContent(path) ? undefined : parent + name;
}

/** Other people's code, whose tests are not the project's. */
export const isInstalled = (path: string): boolean =>
  /(^|\/)(node_modules|vendor|third_party|site-packages)\//.test(path);

/** Tests, their data and their snapshots, but not a runner's settings or a manifest. */
export const isTestContent = (path: string): boolean => ['test', 'data', 'snapshot'].includes(testRoleOf(path) ?? '');

/** Test content, and the set-up files that it cannot run without. */
export const belongsToTests = (path: string): boolean => isTestContent(path) || testRoleOf(path) === 'setup';

export const liesAmongTests = (path: string): boolean => TEST_FOLDER.test(path);

export const isFixture = (path: string): boolean => DATA_FOLDER.test(path);

export const isCollectedTest = (path: string): boolean => testRoleOf(path) === 'test';

/** Whether the file's own name marks it as a test. Runners differ on a file that only lies in a folder of tests. */
export const hasTestName = (path: string): boolean => namingOf(path)?.byName.test(path) ?? false;

/** Some runners collect such a file, but the name may as well be that of source, so its content decides. */
export const hasAmbiguousName = (path: string): boolean =>
  !testRoleOf(path) && !path.includes('node_modules/') && (AMBIGUOUS.test(path) || hasTestName(path));

/** Whether the ending is that of code or prose. The file may still be a test or a config. */
export const hasSourceEnding = (path: string): boolean => SOURCE_OR_PROSE.test(path);

/** Whether a file is ordinary code or documentation, and so cannot tell a runner what to run. */
export const isSourceOrProse = (path: string): boolean =>
  hasSourceEnding(path) && !testRoleOf(path) && !/(config|conf|rc)\.\w+$/.test(path);

/** Data, settings and plain text, where keys are kept, and whatever else is not known to be source or prose. */
export const mayHoldKeys = (path: string): boolean => !hasSourceEnding(path) || path.endsWith('.txt');
