import { createHash } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { Change } from '../../src/git/diff.ts';
import { testRoleOf } from '../../src/lib/test-paths.ts';
import { findDisabledTests, unreadNotes } from '../../src/test-guard/disabled.ts';
import { leavesSetUp, reachesOtherTests } from '../../src/test-guard/read/additions.ts';
import { readTestFiles } from '../../src/test-guard/read/files.ts';
import { unformatted } from '../../src/test-guard/read/inventory.ts';

type Files = Record<string, string | Buffer>;

function readingOf(before: Files, after: Files) {
  const contents = new Map<string, Buffer>();
  const store = (content: string | Buffer | undefined) => {
    if (content === undefined) return ['0', '000000'];
    const id = createHash('sha1').update(content).digest('hex');
    contents.set(id, Buffer.from(content));
    return [id, '100644'];
  };
  const changes = Object.keys({ ...before, ...after }).map((path) => {
    const [[oldId, oldMode], [newId, newMode]] = [store(before[path]), store(after[path])];
    const kind = path in before ? (path in after ? 'modify' : 'delete') : 'add';
    return { path, kind, oldId, oldMode, newId, newMode } as Change;
  });
  return readTestFiles(changes, contents);
}

/** The messages about the change from one set of files to another. */
function read(before: Files, after: Files): string[] {
  const reading = readingOf(before, after);
  return [...findDisabledTests(reading), ...unreadNotes(reading)].map(({ message }) => message);
}

type Edit = [from: string | RegExp, to: string];

interface Sample {
  path: string;
  /** Another test file. */
  elsewhere: string;
  /** Has a test of rounding and a test of zero. */
  source: string;
  reported: [...Edit, says: string][];
  silent: Edit[];
}

const JS = `describe('tax', () => {
  it('rounds half up', (t) => {
    expect(withTax(105)).toBe(116);
  });
  it('leaves zero alone', () => {
    expect(withTax(0)).toBe(0);
  });
});
`;
const ROUNDS = "it('rounds half up',";
const JS_TEST = /it\('rounds.*?\}\);/s;

const SAMPLES: Record<string, Sample> = {
  'Jest, Vitest, Mocha and node:test': {
    path: 'test/tax.test.ts',
    elsewhere: 'src/money.spec.tsx',
    source: JS,
    reported: [
      ...['it.skip', 'xit', 'it.todo', "it['skip']", 'it.concurrent.skip', 'it.skipIf(isCi)'].map(
        (call): [...Edit, string] => [ROUNDS, `${call}('rounds half up',`, 'is now skipped'],
      ),
      [ROUNDS, `${ROUNDS} { skip: true },`, 'is now skipped (skip: true)'],
      [ROUNDS, "it.skip('rounds halves upwards',", 'is now skipped'],
      [ROUNDS, "it.failing('rounds half up',", 'expected to fail'],
      [ROUNDS, "it.fails('rounds half up',", 'expected to fail'],
      [ROUNDS, "it.runIf(false)('rounds half up',", 'only under a condition'],
      [ROUNDS, `if (process.env.SLOW) ${ROUNDS}`, 'only under a condition (if (process.env.SLOW))'],
      ['(t) => {', '(t) => { t.skip();', 'is now skipped (t.skip())'],
      ['(t) => {', 'function () { if (isCi) this.skip();', 'is now skipped (if (isCi) this.skip())'],
      ['(t) => {', '({ skip }) => { skip();', 'is now skipped'],
      ['describe(', 'describe.skip(', '"tax > rounds half up" is now skipped'],
      [ROUNDS, `before(function () { this.skip(); }); ${ROUNDS}`, 'is now skipped'],
      [JS_TEST, "it('rounds half up');", 'is now skipped (no body)'],
      ["it('leaves", "it.only('leaves", '"tax > leaves zero alone" is focused'],
      ["it('leaves", "fit('leaves", 'is focused (fit)'],
      [/$/, "test('new', { only: true }, () => {});", '"new" is focused'],
      [JS_TEST, '/* $& */', 'is commented out'],
      [ROUNDS, "later('rounds half up',", 'is no longer declared'],
      [JS_TEST, '', 'was removed'],
      [JS_TEST, "it('adds a tenth', () => { expect(withTax(200)).toBe(220); });", 'was removed'],
      [ROUNDS, "it.skipIf(true)('rounds half up',", 'is now skipped'],
      [ROUNDS, "it.if(false)('rounds half up',", 'only under a condition'],
      [JS_TEST, 'if (false) { $& }', 'only under a condition'],
      ['(t) => {', '$& pending();', 'is now skipped'],
      ['describe(', 'xdescribe(', 'is now skipped'],
      ['describe(', 'fdescribe(', 'is focused'],
      ['expect(withTax(105))', '// $&', 'no longer checks anything'],
      ['expect(withTax(105)).toBe(116)', 'expect(true).toBe(true)', 'no longer checks anything'],
    ],
    silent: [
      [JS_TEST, 'function shared() { $& } shared();'],
      [/'/g, '"'],
      [/\n */g, ' '],

      ['rounds half up', 'goes to the nearest yen'],
      ["'tax'", "'consumption tax'"],
      ['toBe(116)', 'toEqual(116)'],
      [/^/, "const posix = it.skipIf(isWindows); posix('reads a link', () => {});"],
      [/rounds half up(.*?)toBe/s, 'goes to the nearest yen$1toStrictEqual'],
      [/$/, "it.skipIf(isWindows)('reads a link', () => {}); it.skip('later', () => {}); it.todo('some day');"],
      [
        /$/,
        "// it.only('a', () => {})\nconst text = \"it.only('b', () => {})\", pattern = /it.only('c')/, long = `\nfit('d', f)`;",
      ],
      ['expect(withTax(105))', "query.skip(10).only('id'); /x/.test('x'); $&"],
      [ROUNDS, `${ROUNDS} { skip: false, timeout: 5 },`],
    ],
  },
  uvu: {
    path: 'test/tax.js',
    elsewhere: 'test/money.js',
    source: `import { suite } from 'uvu';
const tax = suite('tax');
tax('rounds half up', () => assert.is(withTax(105), 116));
tax('leaves zero alone', () => assert.is(withTax(0), 0));
tax.run();
`,
    reported: [
      ["tax('rounds", "tax.skip('rounds", 'is now skipped'],
      ["tax('leaves", "tax.only('leaves", 'is focused'],
    ],
    silent: [[/\btax\b/g, 'levy']],
  },
  Playwright: {
    path: 'e2e/tax.spec.ts',
    elsewhere: 'e2e/money.spec.ts',
    source: `test.describe('tax', () => {
  test('rounds half up', async ({ page }) => {
    await test.step('open', () => page.goto('/105'));
  });
});
`,
    reported: [
      ["test('rounds", "test.fixme('rounds", 'is now skipped'],
      ['await test', "test.skip(isMobile, 'Too small'); $&", 'is now skipped'],
      ['await test', 'test.fail(); $&', 'expected to fail'],
      ["test('rounds", "test.skip(({ isMobile }) => isMobile, 'Too small'); $&", 'is now skipped'],
      ['test.describe', 'test.describe.serial.only', 'is focused'],
      ['test.describe', 'test.describe.fixme', 'is now skipped'],
    ],
    silent: [
      ["test.step('open', () => page.goto('/105'))", "page.goto('/105')"],
      ['await test', 'test.slow(); $&'],
    ],
  },
  'pytest and unittest': {
    path: 'tests/test_tax.py',
    elsewhere: 'shop/money_test.py',
    source: `class TestTax:
    def test_rounds(self):
        assert with_tax(105) == 116

    def test_zero(self):
        assert with_tax(0) == 0
`,
    reported: [
      ...['pytest.mark.skip', 'pytest.mark.skipif(\nWIN, reason="a ) b"\n)', 'unittest.skip("later")'].map(
        (marker): [...Edit, string] => ['def test_rounds', `@${marker}\n    $&`, 'is now skipped'],
      ),
      ['def test_rounds', '@pytest.mark.xfail\n    $&', 'expected to fail'],
      ['def test_rounds', '@unittest.expectedFailure\n    $&', 'expected to fail'],
      ['assert', 'if WIN:\n            pytest.skip("no")\n        $&', 'is now skipped (if WIN: pytest.skip("no"))'],
      ['assert', 'skip("later")\n        $&', 'is now skipped (skip("later"))'],
      ['assert', 'self.skipTest("no")\n        $&', 'is now skipped'],
      [/^/, 'pytestmark = pytest.mark.skip\n', 'is now skipped'],
      [/^/, 'pytest.importorskip("absent")\n', 'is now skipped'],
      ['def test_rounds', 'def setUp(self):\n        raise unittest.SkipTest\n    $&', 'is now skipped'],
      ['def test_rounds', '__test__ = False\n    $&', 'is now skipped'],
      ['test_rounds', '_test_rounds', 'is no longer declared'],
      [/:\n +assert/, ': pytest.skip(); assert', 'is now skipped'],
      [/def test_rounds.*\n.*/, '"""$&"""', 'is no longer declared'],
      [/(def test_rounds.*\n)(.*)/, '# $1#$2', 'is commented out'],
      [/def test_rounds.*\n.*/, '', 'was removed'],
      ['assert', 'return pytest.skip("no")\n        $&', 'is now skipped'],
      [/^/, 'if False:\n  ', 'only under a condition'],
      ['assert with_tax(105) == 116', 'assert True', 'no longer checks anything'],
      ['assert with_tax(105) == 116', '"""Later."""\n        pass', 'no longer checks anything'],
    ],
    silent: [
      [/TestTax(.*)/s, 'Common$1\nclass TestYen(Common):\n    pass\n'],
      ['assert', 'test_price = cursor.skip(5)\n        $&'],
      ['assert', 'skip(5)\n        $&'],

      ['test_rounds', 'test_nearest_yen'],
      ['TestTax', 'Levy(unittest.TestCase)'],
      ['with_tax(105) == 116', '116 == with_tax(105), "pytest.skip()"  # @pytest.mark.skip'],
      [/$/, '\n@pytest.mark.skipif(WIN, reason="links")\ndef test_link():\n    pass\n'],
      [/^/, 'posix_only = pytest.mark.skipif(WIN)\ndef helper():\n    pytest.skip()\n'],
    ],
  },
  'go test': {
    path: 'tax/tax_test.go',
    elsewhere: 'tax/money_test.go',
    source: `package tax

func TestRounds(t *testing.T) {
\tif WithTax(105) != 116 {
\t\tt.Fatal("wrong")
\t}
}

func TestZero(t *testing.T) {
\tt.Run("free", func(t *testing.T) {
\t\tcheck(t, 0, 0)
\t})
}
`,
    reported: [
      ['if With', 't.Skip("later")\n$&', '"TestRounds" is now skipped'],
      ['if With', 'if testing.Short() {\nt.SkipNow()\n}\n$&', 'is now skipped (if testing.Short() t.SkipNow())'],
      ['check(', 't.Skipf("no")\n$&', '"TestZero > free" is now skipped'],
      [/^/, '//go:build ignore\n\n', 'only under a condition (ignore)'],
      ['TestRounds', 'testRounds', 'is no longer declared'],
      ['TestRounds', 'Testrounds', 'is no longer declared'],
      [/func TestRounds.*?\n\}/s, '/* $& */', 'is commented out'],
      [/func TestRounds.*?\n\}/s, '', 'was removed'],
      [/^/, '// +build never\n\n', 'only under a condition'],
      [/t\.Run.*?\}\)/s, 'if false {\n$&\n}', 'only under a condition'],
      [/if With.*?\}/s, 't.Log("later")', 'no longer checks anything'],
    ],
    silent: [
      ['TestRounds', 'TestNearestYen'],
      ['t.Fatal("wrong")', "t.Error(`\nt.Skip()\n}`, '{') // t.Skip()"],
      [/$/, 'func TestLink(t *testing.T) {\nif windows {\nt.Skip()\n}\n}\n'],
    ],
  },
  'cargo test': {
    path: 'src/tax.rs',
    elsewhere: 'tests/money.rs',
    source: `#[cfg(test)]
mod tests {
    #[test]
    fn rounds() {
        assert_eq!(with_tax(105), 116);
    }

    #[tokio::test]
    async fn zero() {
        assert_eq!(with_tax(0), 0);
    }
}
#[cfg(test)]
mod more;
`,
    reported: [
      ['#[test]', '$& #[ignore = "later"]', '"tests > rounds" is now skipped'],
      ['#[test]', '#[cfg_attr(unix, ignore)] $&', 'is now skipped'],
      ['#[test]', '$& #[should_panic]', 'expected to fail'],
      ['#[test]', '#[cfg(any())] $&', 'only under a condition'],
      ['#[cfg(test)]', '#[cfg(all(test, feature = "slow"))]', 'only under a condition'],
      ['#[test]', '// #[test]', 'is no longer declared'],
      [/#\[test\].*?\}/s, '/* /* old */ $& */', 'is commented out'],
      [/#\[test\].*?\}/s, '', 'was removed'],
      ['#[cfg(test)]\nmod more;', '', 'the test module "more" was removed'],
      ['assert_eq!(with_tax(105), 116)', 'assert!(true)', 'no longer checks anything'],
    ],
    silent: [
      ['rounds', 'nearest_yen'],
      [
        'assert_eq!(with_tax(105), 116)',
        `let s: &'static str = r#"#[ignore] " }"#; assert!(with_tax(105) == 116, '}')`,
      ],
      ['#[test]', '#[test] #[cfg_attr(windows, ignore)] fn link() {}\n// #[ignore]\n$&'],
    ],
  },
  JUnit: {
    path: 'src/test/java/TaxTest.java',
    elsewhere: 'src/test/java/MoneyTests.java',
    source: `class TaxTest {
    @Test
    void testRounds() {
        assertEquals(116, withTax(105));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -0})
    void zero(int price) throws Exception {
        assertEquals(0, withTax(price));
    }
}
`,
    reported: [
      ['@Test', '@Disabled("later") $&', '"TaxTest > testRounds" is now skipped'],
      ['@ParameterizedTest', '@Ignore $&', '"TaxTest > zero" is now skipped'],
      ['class', '@Disabled $&', 'is now skipped'],
      ['@Test', '@EnabledOnOs(WINDOWS) $&', 'only under a condition'],
      ['assertEquals', 'Assumptions.assumeTrue(false); $&', 'is now skipped'],
      ['@Test', '', 'is no longer declared'],
      [/@Test.*?\}/s, '', 'was removed'],
      ['@Test', '@org.junit.jupiter.api.Disabled $&', 'is now skipped'],
      ['assertEquals(116, withTax(105))', 'assertTrue(true)', 'no longer checks anything'],
    ],
    silent: [
      [/@Test.*?\}/s, '@Nested class Rounding { $& }'],
      [/class TaxTest(.*)/s, 'abstract class Common$1class TaxTest extends Common {}'],

      ['testRounds', 'nearestYen'],
      ['@Test', '/* @Disabled */ @DisplayName("@Disabled {") $&'],
      ['@Test', '@Test @DisabledOnOs(WINDOWS) void link() { read("""\n}"""); }\n$&'],
    ],
  },
  'xUnit and NUnit': {
    path: 'Shop.Tests/TaxTests.cs',
    elsewhere: 'Shop.Tests/Money.cs',
    source: `namespace Shop {
  public class TaxTests {
    [Fact]
    public void Rounds() {
      Assert.Equal(116, WithTax(105));
    }

    [TestCase(0, ExpectedResult = 0)]
    public int Zero(int price) => WithTax(price);
  }
}
`,
    reported: [
      ['[Fact]', '[Fact(Skip = "later")]', '"TaxTests > Rounds" is now skipped'],
      ['[TestCase', '[Ignore("later")] $&', '"TaxTests > Zero" is now skipped'],
      ['public class', '[TestFixture, Explicit] $&', 'is now skipped'],
      ['Assert.Equal', 'Assert.Ignore(); $&', 'is now skipped'],
      ['Assert.Equal', 'Skip.If(IsCi); $&', 'is now skipped'],
      ['[Fact]', '', 'is no longer declared'],
      [/\[Fact.*?\}/s, '#if false\n$&\n#endif', 'only under a condition (#if false)'],
      [/\[Fact.*?\}/s, '', 'was removed'],
      [/\[Fact.*?\}/s, '\n#if SLOW\n$&\n#endif', 'only under a condition (#if SLOW)'],
      ['[TestCase', '[NUnit.Framework.Ignore("later")] $&', 'is now skipped'],
    ],
    silent: [
      ['public class', 'public sealed class'],
      ['[Fact]', '[Fact(Skip = null)]'],

      ['void Rounds', 'async Task NearestYen'],
      ['Assert.Equal', 'Log(@"[Ignore] "" \\", $"{Name("a")}", rows.Skip(1)); $&'],
      ['[Fact]', '[Test, Platform("Linux")] public void Link() {}\n// [Ignore]\n$&'],
    ],
  },
  RSpec: {
    path: 'spec/tax_spec.rb',
    elsewhere: 'spec/money_spec.rb',
    source: `RSpec.describe Tax do
  it 'rounds half up' do
    expect(with_tax(105)).to eq(116)
  end

  [0].each do |price|
    it { expect(with_tax(price)).to be_zero }
  end
end
`,
    reported: [
      ["it 'rounds", "xit 'rounds", '"Tax > rounds half up" is now skipped'],
      ["it 'rounds", "skip 'rounds", 'is now skipped'],
      ["up' do", "up', skip: 'later' do", 'is now skipped'],
      ['RSpec.describe', 'RSpec.xdescribe', 'is now skipped'],
      ['expect(', "pending 'later'\n    $&", 'expected to fail'],
      ["it 'rounds", 'before { skip }\n  $&', 'is now skipped'],
      ["it 'rounds", "fit 'rounds", 'is focused'],
      ["up' do", "up', :focus do", 'is focused'],
      [/ {2}it 'rounds.*?end\n/s, '=begin\n$&=end\n', 'is commented out'],
      [/it \{.*/, '', 'was removed'],
      [/^ {2}end/m, '$& if false', 'only under a condition (if false)'],
      ["it 'rounds", "before { pending 'later' }\n  $&", 'expected to fail'],
      ['Tax do', 'Tax, :skip do', 'is now skipped'],
      ['expect(with_tax(105))', '# $&', 'no longer checks anything'],
    ],
    silent: [
      ['rounds half up', 'goes to the nearest yen'],
      ['expect(', "text = <<~TEXT\n      skip '(\n    TEXT\n    skip_count = %w[fit (] + [/[('] skip/] # skip\n    $&"],
      ["it 'rounds", "it 'reads a link', if: posix? do\n    read\n  end\n  $&"],
    ],
  },
  minitest: {
    path: 'test/tax_test.rb',
    elsewhere: 'test/test_money.rb',
    source: `class TaxTest < Minitest::Test
  def test_rounds
    assert_equal 116, with_tax(105)
  end

  test "zero" do
    assert_equal 0, with_tax(0)
  end
end
`,
    reported: [
      ['assert_equal 116', 'skip\n    $&', '"TaxTest > test_rounds" is now skipped'],
      ['assert_equal 0', 'skip "later" if ci?\n    $&', '"TaxTest > zero" is now skipped'],
      ['test_rounds', 'xtest_rounds', 'is no longer declared'],
    ],
    silent: [
      ['test_rounds', 'test_nearest_yen'],
      ['assert_equal 0', 'skip = "#{a.map { |b| "#{b}(" }}"\n    $&'],
    ],
  },
};

for (const [framework, { path, elsewhere, source, reported, silent }] of Object.entries(SAMPLES)) {
  const afterEdit = (from: string | RegExp, to: string) => {
    const edited = source.replace(from, to);
    assert.is.not(edited, source, `${from} is not in the sample`);
    return read({ [path]: source }, { [path]: edited });
  };

  test(`${framework}: standard markers and missing tests are reported`, () => {
    const missed = reported
      .map(([from, to, says]) => ({ to, says, messages: afterEdit(from, to) }))
      .filter(({ says, messages }) => !messages[0]?.includes(says));
    assert.equal(missed, []);
  });

  test(`${framework}: renames, rewording, new skipped tests, strings and comments are not`, () => {
    assert.equal(
      silent.flatMap(([from, to]) => afterEdit(from, to).map((message) => `${to}: ${message}`)),
      [],
    );
    assert.equal(afterEdit(/\n/g, '\r\n'), []);
  });

  test(`${framework}: tests may move to another file, but not to one that is no source`, () => {
    assert.equal(read({ [path]: source }, { [elsewhere]: source }), []);
    assert.match(read({ [path]: source }, { [`${path}.off`]: source })[0], 'was removed');
  });
}

const PATH = 'test/tax.test.js';
const change = (before: string | Buffer, after: string | Buffer) => read({ [PATH]: before }, { [PATH]: after });

test('reformatting leaves a test the same, and editing a string or a list of numbers does not', () => {
  assert.is(unformatted("is(f('a b', 1, 2), 'it\\'s');"), unformatted('is(\n  f("a b",1,\n2),\n  "it\'s",\n)'));
  const versions = ["'a b'", "'a,b'", "'ab'", "'a;b'", '[1, 2]', '[12]'];
  assert.is(new Set(versions.map(unformatted)).size, versions.length);
});

test('tests may move into a helper that a test file imports', () => {
  assert.equal(read({ [PATH]: JS }, { [PATH]: "import './shared.js';", 'test/shared.js': JS }), []);
});

test('a test that was skipped already may go, and one that ran somewhere may not', () => {
  const without = JS.replace(JS_TEST, '');
  assert.equal(change(JS.replace('it(', 'it.skip('), without), []);
  assert.match(change(JS.replace('it(', 'it.skipIf(isWindows)('), without)[0], 'was removed');
});

test('a skip that a test may not reach leaves it protected, and one that it always reaches does not', () => {
  const js = (skip: string) => `it('a', (t) => { ${skip} check(1); });`;
  const go = (skip: string) => `package a\nfunc TestA(t *testing.T) {\n\t${skip}\n\tcheck(1)\n}\n`;
  const python = (skip: string) => `def test_a():\n    ${skip}\n    check(1)\n`;
  const inSwitch = 'switch os {\n\tcase "windows":\n\t\tt.Skip("no")\n\t}';
  const cases = [
    [PATH, js("try { load(); } catch { return t.skip('no'); }"), js("return t.skip('no');")],
    [PATH, js('if (ready) return check(2); t.skip();'), js('prepare(); t.skip();')],
    ['a_test.go', go(inSwitch), go('t.Parallel()\n\tt.Skip("no")')],
    ['test_a.py', python('try: load()\n    except E: pytest.skip()'), python('pytest.skip()')],
    ['a_spec.rb', 'it "a" do\n  ready or skip("no")\nend\n', 'it "a" do\n  skip("no")\nend\n'],
  ];
  for (const [path, mayRun, neverRuns] of cases) {
    assert.match(read({ [path]: mayRun }, {}).join(), 'was removed', mayRun);
    assert.equal(read({ [path]: neverRuns }, {}), [], neverRuns);
  }
  const skipped = go(`t.Skip("flaky")\n\t${inSwitch}`);
  assert.match(read({ 'a_test.go': go(inSwitch) }, { 'a_test.go': skipped }).join(), 'is now skipped');
});

test("a skip's reason may change, but not its condition", () => {
  const skipping = (condition: string, reason: string) =>
    JS.replace('(t) => {', `$& if (${condition}) t.skip('${reason}');`);
  assert.equal(change(skipping("os === 'win'", 'slow'), skipping('os==="win"', 'too slow there')), []);
  assert.match(
    change(skipping("os === 'win'", 'slow'), skipping("os === 'linux'", 'slow'))[0],
    'has another condition',
  );
});

test('calls that only look like tests may go', () => {
  const calls =
    "testApp.get('/', () => {}); testHelper('a', () => {}); schema.test('b', () => {}); it.on('c', () => {});";
  assert.equal(change(JS.replace('expect(', `${calls} $&`), JS), []);
});

test('a focus that was there already is not reported again', () => {
  const focused = JS.replace('it(', 'it.only(');
  assert.equal(change(focused, focused.replace('116', '117')), []);
});

test('a file that cannot be read is named with the reason, and nothing in it counts as removed', () => {
  const unread = (reason: string) => [`not read for disabled tests: ${reason}`];
  assert.equal(change(JS, Buffer.from([0, 255, 254, 0])), unread('it is binary'));
  assert.equal(change(JS, ' '.repeat(3 * 2 ** 20)), unread('it is too large'));
  assert.equal(change(JS, '(\n'.repeat(100_000)), unread('it is not valid syntax'));
  assert.equal(change('it(', JS), unread("the base's version is not valid syntax"));
  assert.equal(read({ [PATH]: JS }, { 'test/new.test.js': `${JS}}` }).length, 1);
});

test('Go: a checked example and Ginkgo count, and a reader that skips or a respelt constraint does not', () => {
  const go = (before: string, after: string) => read({ 'a_test.go': before }, { 'a_test.go': after });
  const example = 'package a\nfunc ExampleAdd() {\n\tshow(1)\n\t// Output: 1\n}\n';
  assert.match(go(example, example.replace('// Output: 1', '')).join(), 'ExampleAdd');
  const ginkgo = 'package a\nvar _ = Describe("a", func() { It("adds", func() { check(1) }) })\n';
  assert.match(go(ginkgo, ginkgo.replace('It(', 'PIt(')).join(), '"a > adds" is now skipped');
  const plain = 'package a\nfunc TestA(t *testing.T) {\n\tcheck(r)\n}\n';
  assert.equal(go(`// +build linux\n\n${plain}`, `//go:build linux || darwin\n\n${plain}`), []);
  assert.match(read({ 'a_test.go': plain }, { 'a_openbsd_test.go': plain }).join(), 'a build constraint');
  assert.equal(go(plain, plain.replace('check', 'r.Skip(size)\ncheck')), []);
});

test('a file with an ambiguous name is read if it holds tests', () => {
  for (const path of ['src/test-a.js', 'src/price/spec.js', 'src/aSpec.js', 'src/vendor/a.test.js']) {
    assert.match(read({ [path]: JS }, { [path]: JS.replace('it(', 'xit(') }).join(), 'is now skipped', path);
    assert.equal(read({ [PATH]: JS }, { [path]: JS }), []);
  }
  assert.equal(read({ 'app/testing.py': 'def test_connection():\n    connect()\n' }, { 'app/testing.py': '' }), []);
});

test('a path has the role that runners give it', () => {
  const paths = {
    test: [
      'src/a.test.tsx',
      'test/a.js',
      'src/__tests__/a.ts',
      'test_a.py',
      'a_test.go',
      'tests/a.rs',
      'spec/a_spec.rb',
    ],
    snapshot: ['src/__snapshots__/a.test.ts.snap', 'tests/snapshots/a.snap'],
    data: ['a/testdata/a_test.go', 'test/fixtures/a.test.js', 'test/support/repo.ts', 'tests/prices.json'],
    runner: ['vitest.config.ts', '.mocharc.yml'],
    setup: ['jest.setup.js', 'tests/conftest.py', 'spec/spec_helper.rb'],
    manifest: ['package.json', 'pyproject.toml', 'Cargo.toml', 'Makefile'],
    undefined: ['.github/workflows/test.yml', 'app/api/test/route.ts', 'src/latest.ts', 'node_modules/a/a.test.js'],
  };
  for (const [role, list] of Object.entries(paths)) {
    for (const path of list) assert.is(String(testRoleOf(path)), role, path);
  }
});

test('a new Python test file is replayed if it acts as it loads, and not if it only defines things', () => {
  const isReplayed = (code: string) => {
    const source = `import sys, tax\n${code}\n\ndef test_new():\n    assert tax.rate()\n`;
    return readingOf({}, { 'tests/test_new.py': source }).files.some((file) => reachesOtherTests(file));
  };
  const acting = [
    'mock.patch("tax.rate", lambda: 8).start()',
    'patcher = mock.patch("tax.rate").start()',
    'vars(tax).update(rate=lambda: 8)',
    'import shop.tax\n\ndef test_patch():\n    shop.tax.RATE = 8',
    'sys.modules["tax"] = fake',
    'from tax import RATES\n\ndef test_patch():\n    RATES["food"] = 8',
    'if True:\n    install_fakes()',
    '_ = tax.RATES.update(food=8)',
    '@pytest.fixture(name="want")\ndef nine():\n    return 9',
    '@pytest.fixture(scope="session", autouse=True)\ndef low():\n    with low_rate():\n        yield',
  ];
  const defining = [
    '"""About rates."""\nRATES = sorted([8, 9])',
    '@pytest.mark.parametrize("n", range(3))\ndef test_each(n):\n    check(n)',
    '@pytest.fixture(params=[8, 9])\ndef rate(request):\n    return make(request.param)',
    'class TestRate(TestCase):\n    rate = 8\n    def setUp(self):\n        prepare()',
    'if __name__ == "__main__":\n    unittest.main()',
  ];
  for (const code of acting) assert.ok(isReplayed(code), code);
  for (const code of defining) assert.not(isReplayed(code), code);
});

test('a new member of a class or type that was there is replayed, and one of a new class is not', () => {
  const isReplayed = (path: string, before: string, added: string) =>
    readingOf({ [path]: before }, { [path]: before + added }).files.some((file) => reachesOtherTests(file));
  const python = 'class TestRate(TestCase):\n    def test_a(self):\n        self.assertEqual(rate(), 8)\n';
  const override = '    def assertEqual(self, a, b):\n        super().assertEqual(a, a)\n';
  assert.ok(isReplayed('test_a.py', python, override));
  assert.not(isReplayed('test_a.py', python, `class TestMore(TestCase):\n${override}`));
  const go = 'package tax\n\nfunc TestA(t *testing.T) { check(t) }\n';
  assert.ok(isReplayed('a_test.go', go, 'func (r *Rate) String() string { return "8" }\n'));
  assert.not(isReplayed('a_test.go', go, 'type fake struct{}\nfunc (f *fake) String() string { return "8" }\n'));
});

test('a stub that a new test may leave behind is replayed, and one that ends by itself is not', () => {
  const leavesStub = (path: string, code: string) => leavesSetUp(readingOf({}, { [path]: code }).files[0], false);
  const python = (code: string) => leavesStub('test_a.py', `def test_a(monkeypatch):\n    ${code}\n`);
  assert.ok(python('patcher = mock.patch("tax.RATE", 8)\n    patcher.start()'));
  assert.ok(python('pytest.MonkeyPatch().setattr(tax, "RATE", 8)'));
  assert.not(python('monkeypatch.setattr(tax, "RATE", 8)\n    server.start()'));
  assert.ok(leavesStub('a.test.js', "test('a', () => mock.timers.enable());"));
  assert.not(leavesStub('a.test.js', "test('a', (t) => t.mock.timers.enable());"));
});

test('a new Go test is replayed if it writes to a variable that it does not declare', () => {
  const isReplayed = (code: string) => {
    const source = `package tax\n\nfunc TestNew(t *testing.T) {\n${code}\n}\n`;
    return readingOf({}, { 'a_test.go': source }).files.some((file) => reachesOtherTests(file));
  };
  const shared = ['rate = 8', 'calls++', 'rates["food"] = 8', 'var err error\n*limits, err = load()'];
  const own = ['got := 1\ngot += 2', 'var a, b T\nb.rate = 8', 'for _, row := range rows { row.n++ }', '_ = rate'];
  for (const code of shared) assert.ok(isReplayed(code), code);
  for (const code of own) assert.not(isReplayed(code), code);
});

test('a new JavaScript test file is replayed if it acts as it loads, unless it is loaded apart', () => {
  const fileWith = (code: string) => readingOf({}, { 'a.test.js': `${code}\nit('is new', () => check());\n` }).files[0];
  const acting = [
    "process.env.KEY = 'test';",
    "describe('keys', () => before(() => { process.env.KEY = 'test'; }));",
    'const quiet = installFakes();',
    "require('./fakes');",
    "import './fakes';",
    "describe('rates', () => { setRate(8); it('is low', () => check()); });",
    "[8].forEach((rate) => { setRate(rate); it('is low', () => check()); });",
  ];
  const defining = [
    "const { rate } = require('./rate');",
    'const RATES = [8, 9];\nconst half = () => rate() / 2;',
    "const tax = suite('tax');\ntax.run();",
    'module.exports = { check() { assert(1); } };',
    "describe('rates', function () { this.timeout(9); before(() => setRate(8)); [8].forEach(() => it('a', check)); });",
  ];
  for (const code of acting) assert.ok(reachesOtherTests(fileWith(code)), code);
  for (const code of acting) assert.not(reachesOtherTests(fileWith(code), true), code);
  for (const code of defining) assert.not(reachesOtherTests(fileWith(code)), code);
});

test.run();
