import { createHash } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { Change } from '../../src/git/diff.ts';
import { testRoleOf } from '../../src/lib/test-paths.ts';
import { findDisabledTests } from '../../src/test-guard/disabled.ts';
import { unformatted } from '../../src/test-guard/pairing.ts';

type Files = Record<string, string | Buffer>;

/** The messages about the change from one set of files to another. */
function read(before: Files, after: Files): string[] {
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
  const { problems, unchecked } = findDisabledTests(changes, contents);
  return [...problems, ...unchecked].map(({ message }) => message);
}

type Edit = [from: string | RegExp, to: string];

interface Sample {
  path: string;
  /** Another file that the runner collects, and one that it does not. */
  elsewhere: [collected: string, ignored: string];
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
    elsewhere: ['src/money.spec.tsx', 'test/tax.old.ts'],
    source: JS,
    reported: [
      ...[
        'it.skip',
        'xit',
        'it.todo',
        "it['skip']",
        'it.concurrent.skip',
        'it.skipIf(isCi)',
        '(isCi ? it.skip : it)',
      ].map((call): [...Edit, string] => [ROUNDS, `${call}('rounds half up',`, 'is now skipped']),
      [ROUNDS, `const maybe = it.skip; maybe('rounds half up',`, 'is now skipped'],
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
      [ROUNDS, "later('rounds half up',", 'is no longer collected'],
      [JS_TEST, '', 'was removed'],
      [JS_TEST, "it('adds a tenth', () => { expect(withTax(200)).toBe(220); });", 'was removed'],
      [/^/, "import { xit as it } from '@jest/globals';", 'is now skipped'],
      [/^/, 'const { skip: it } = test;', 'is now skipped'],
      [/^/, 'it = it.skip;', 'is now skipped'],
      [/^/, 'const it = () => {};', 'it does nothing'],
      [ROUNDS, `const slow = { skip: true }; ${ROUNDS} { ...slow },`, 'is now skipped'],
      [ROUNDS, `${ROUNDS} isCi ? { todo: true } : {},`, 'is now skipped'],
      [ROUNDS, "it[`skip`]('rounds half up',", 'is now skipped'],
      [ROUNDS, "it.skipIf(true)('rounds half up',", 'is now skipped'],
      [ROUNDS, "it.if(false)('rounds half up',", 'only under a condition'],
      [ROUNDS, `return; ${ROUNDS}`, 'only under a condition (return;)'],
      [ROUNDS, `if (isCi) { return; } ${ROUNDS}`, 'only under a condition'],
      [JS_TEST, 'if (false) { $& }', 'only under a condition'],
      [JS_TEST, 'function later() { $& }', 'nothing calls later'],
      [JS_TEST, 'const later = () => { $& };', 'nothing calls later'],
      ['(t) => {', '$& pending();', 'is now skipped'],
      ['(t) => {', 'function () { this.test.skip();', 'is now skipped'],
      ['describe(', 'xdescribe(', 'is now skipped'],
      ['describe(', 'fdescribe(', 'is focused'],
      ['expect(withTax(105))', '// $&', 'no longer checks anything'],
      ['expect(withTax(105)).toBe(116)', 'expect(true).toBe(true)', 'no longer checks anything'],
      [JS_TEST, "it('rounds half up too', (t) => { expect(116).toBe(116); });", 'was removed'],
    ],
    silent: [
      [JS_TEST, 'function shared() { $& } shared();'],
      [
        /it\('rounds.*\n\}\);/s,
        "const cases = [\n    [105, 116],\n    [0, 0],\n  ];\n  it.each(cases)('of %i', (price, due) => { expect(withTax(price)).toBe(due); });});",
      ],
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
      [
        /it\('rounds.*\n\}\);/s,
        "it.each([[105, 116], [0, 0]])('of %i', (t, due) => { expect(withTax(t)).toBe(due); });});",
      ],
    ],
  },
  uvu: {
    path: 'test/tax.js',
    elsewhere: ['test/money.js', 'test/fixtures/tax.js'],
    source: `import { suite } from 'uvu';
const tax = suite('tax');
tax('rounds half up', () => assert.is(withTax(105), 116));
tax('leaves zero alone', () => assert.is(withTax(0), 0));
tax.run();
`,
    reported: [
      ["tax('rounds", "tax.skip('rounds", 'is now skipped'],
      ["tax('leaves", "tax.only('leaves", 'is focused'],
      ['tax.run();', '', 'is no longer collected (no tax.run())'],
    ],
    silent: [[/\btax\b/g, 'levy']],
  },
  Playwright: {
    path: 'e2e/tax.spec.ts',
    elsewhere: ['e2e/money.spec.ts', 'e2e/tax.spec.ts.off'],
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
      ['await test', 'test.info().skip(); $&', 'is now skipped'],
      ['test.describe', 'test.describe.fixme', 'is now skipped'],
    ],
    silent: [
      ["test.step('open', () => page.goto('/105'))", "page.goto('/105')"],
      ['await test', 'test.slow(); $&'],
    ],
  },
  'pytest and unittest': {
    path: 'tests/test_tax.py',
    elsewhere: ['shop/money_test.py', 'tests/tax_checks.py'],
    source: `class TestTax:
    def test_rounds(self):
        assert with_tax(105) == 116

    def test_zero(self):
        assert with_tax(0) == 0
`,
    reported: [
      ...[
        'pytest.mark.skip',
        'pytest.mark.skipif(\nWIN, reason="a ) b"\n)',
        'unittest.skip("later")',
        'skip_on_ci',
      ].map((marker): [...Edit, string] => ['def test_rounds', `@${marker}\n    $&`, 'is now skipped']),
      ['def test_rounds', '@pytest.mark.xfail\n    $&', 'expected to fail'],
      ['def test_rounds', '@unittest.expectedFailure\n    $&', 'expected to fail'],
      ['assert', 'if WIN:\n            pytest.skip("no")\n        $&', 'is now skipped (if WIN: pytest.skip("no"))'],
      ['assert', 'self.skipTest("no")\n        $&', 'is now skipped'],
      [/^/, 'pytestmark = pytest.mark.skip\n', 'is now skipped'],
      [/^/, 'pytest.importorskip("absent")\n', 'is now skipped'],
      ['def test_rounds', 'def setUp(self):\n        raise unittest.SkipTest\n    $&', 'is now skipped'],
      ['def test_rounds', '__test__ = False\n    $&', 'is no longer collected'],
      ['test_rounds', '_test_rounds', 'is no longer collected'],
      [/:\n +assert/, ': pytest.skip(); assert', 'is now skipped'],
      ['TestTax', 'Tax', 'is no longer collected'],
      [/def test_rounds.*\n.*/, '"""$&"""', 'is no longer collected'],
      [/(def test_rounds.*\n)(.*)/, '# $1#$2', 'is commented out'],
      [/def test_rounds.*\n.*/, '', 'was removed'],
      [/^/, 'later = pytest.mark.skip(reason="slow")\n@later\n', 'is now skipped'],
      [/^/, 'from unittest import expectedFailure as known\n@known\n', 'expected to fail'],
      [/^/, 'later = pytest.mark.xfail\npytestmark = [later]\n', 'expected to fail'],
      [/^(.*?)assert/s, 'def need_db():\n    pytest.skip("no")\n$1need_db()\n        assert', 'is now skipped'],
      [/^(.*?)self/s, '@pytest.fixture\ndef db():\n    pytest.skip("no")\n$1self, db', 'is now skipped'],
      ['assert', 'return pytest.skip("no")\n        $&', 'is now skipped'],
      ['assert', 'pt.skip("no")\n        $&', 'is now skipped'],
      ['assert', 'request.applymarker(pytest.mark.skip)\n        $&', 'is now skipped'],
      ['def test_rounds', 'def __init__(self):\n        pass\n    $&', 'is no longer collected'],
      [/$/, 'TestTax.__test__ = False\n', 'is no longer collected'],
      [/$/, 'del TestTax.test_rounds\n', 'is no longer collected'],
      [/$/, '    test_rounds = None\n', 'is no longer collected'],
      [/$/, '    def test_rounds(self):\n        pass\n', 'a later test has the same name'],
      ['TestTax', 'TaxMixin', 'is no longer collected'],
      [/^/, 'if False:\n  ', 'only under a condition'],
      ['assert with_tax(105) == 116', 'assert True', 'no longer checks anything'],
      ['assert with_tax(105) == 116', '"""Later."""\n        pass', 'no longer checks anything'],
    ],
    silent: [
      [/TestTax(.*)/s, 'Common$1\nclass TestYen(Common):\n    pass\n'],
      [
        /.*/s,
        'CASES = [\n    (105, 116),\n    (0, 0),\n]\n@pytest.mark.parametrize("price,due", CASES)\ndef test_due(price, due):\n    assert with_tax(price) == due\n',
      ],
      ['assert', 'test_price = cursor.skip(5)\n        $&'],

      ['test_rounds', 'test_nearest_yen'],
      ['TestTax', 'Levy(unittest.TestCase)'],
      ['with_tax(105) == 116', '116 == with_tax(105), "pytest.skip()"  # @pytest.mark.skip'],
      [/$/, '\n@pytest.mark.skipif(WIN, reason="links")\ndef test_link():\n    pass\n'],
      [/^/, 'posix_only = pytest.mark.skipif(WIN)\ndef helper():\n    pytest.skip()\n'],
    ],
  },
  'go test': {
    path: 'tax/tax_test.go',
    elsewhere: ['tax/money_test.go', 'tax/_tax_test.go'],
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
      ['TestRounds', 'testRounds', 'is no longer collected'],
      ['TestRounds', 'Testrounds', 'is no longer collected'],
      [/func TestRounds.*?\n\}/s, '/* $& */', 'is commented out'],
      [/func TestRounds.*?\n\}/s, '', 'was removed'],
      [/^/, '// +build never\n\n', 'only under a condition'],
      [
        /if With(.*)/s,
        'needDocker(t)\nif With$1func needDocker(t *testing.T) {\nt.Skip()\n}\n',
        '"TestRounds" is now skipped',
      ],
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
    elsewhere: ['tests/money.rs', 'src/tax.rs.bak'],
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
      ['assert_eq!', 'if slow() { return; } $&', 'is now skipped (if slow() return;)'],
      ['#[test]', '// #[test]', 'is no longer collected'],
      [/#\[test\].*?\}/s, '/* /* old */ $& */', 'is commented out'],
      [/#\[test\].*?\}/s, '', 'was removed'],
      ['#[cfg(test)]\nmod more;', '', 'the test module "more" was removed'],
      [/^/, '#![cfg(any())]\n', 'only under a condition'],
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
    elsewhere: ['src/test/java/MoneyTests.java', 'src/test/java/TaxOld.java'],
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
      ['void test', 'private $&', 'is no longer collected'],
      ['@Test', '', 'is no longer collected'],
      [/@Test.*?\}/s, '', 'was removed'],
      ['class', 'abstract $&', 'is no longer collected'],
      [/@Test.*?\}/s, 'class Later { $& }', 'no @Nested'],
      ['assertEquals', 'throw new TestAbortedException(); $&', 'is now skipped'],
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
    elsewhere: ['Shop.Tests/Money.cs', 'Shop.Tests/TaxTests.cs.txt'],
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
      ['[Fact]', '', 'is no longer collected'],
      [/\[Fact.*?\}/s, '#if false\n$&\n#endif', 'is commented out'],
      [/\[Fact.*?\}/s, '', 'was removed'],
      [/\[Fact.*?\}/s, '\n#if SLOW\n$&\n#endif', 'only under a condition (#if SLOW)'],
      ['public class', 'internal class', 'is no longer collected'],
      ['public class', 'public abstract class', 'is no longer collected'],
      ['[Fact]', '[WindowsOnlyFact]', 'only under a condition'],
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
    elsewhere: ['spec/money_spec.rb', 'spec/tax.rb'],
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
    elsewhere: ['test/test_money.rb', 'test/tax.rb'],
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
      ['test_rounds', 'xtest_rounds', 'is no longer collected'],
      ['def test_rounds', 'private\n  $&', 'is no longer collected (private)'],
      ['test "zero"', 'undef_method :test_rounds\n  $&', 'is no longer collected'],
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

  test(`${framework}: every way of disabling a test is reported`, () => {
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

  test(`${framework}: tests may move only to a file that is collected`, () => {
    assert.equal(read({ [path]: source }, { [elsewhere[0]]: source }), []);
    assert.match(read({ [path]: source }, { [elsewhere[1]]: source })[0], 'is no longer collected');
  });
}

const PATH = 'test/tax.test.js';
const change = (before: string | Buffer, after: string | Buffer) => read({ [PATH]: before }, { [PATH]: after });

test('an early return in Rust is left to replay, except inside a source file', () => {
  const source = '#[cfg(test)]\nmod tests {\n  #[test]\n  fn rounds() { assert_eq!(tax(1), 2); }\n}\n';
  const edited = source.replace('assert_eq', 'if slow() { return; } $&');
  const paths = ['tests/tax.rs', 'crates/a/tests/it/tax.rs', 'src/tax.rs'];
  assert.equal(
    paths.map((path) => read({ [path]: source }, { [path]: edited }).length),
    [0, 0, 1],
  );
});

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

test("a skip's reason may change, but not its condition", () => {
  const skipping = (condition: string, reason: string) =>
    JS.replace('(t) => {', `$& if (${condition}) t.skip('${reason}');`);
  assert.equal(change(skipping("os === 'win'", 'slow'), skipping('os==="win"', 'too slow there')), []);
  assert.match(change(skipping("os === 'win'", 'slow'), skipping("os === 'linux'", 'slow'))[0], 'is now skipped');
});

test('a platform condition may be reworded or narrowed, but not widened or turned round', () => {
  const skipping = (condition: string) => ({
    'test_a.py': `@pytest.mark.skipif(${condition}, reason="No sed")\ndef test_a():\n    edit()\n`,
  });
  const blocks = (to: string) => read(skipping('platform.system() == "Windows" or MAC'), skipping(to)).length > 0;
  assert.equal(['WIN', 'sys.platform == "win32"', 'IS_MACOS or os.name == "nt"', 'not LINUX'].filter(blocks), []);
  const wider = [
    'True',
    'not WIN',
    'sys.platform != "win32"',
    'WIN or LINUX',
    'WIN or CI',
    'WIN or 1',
    'WIN or not WIN',
  ];
  assert.equal(wider.filter(blocks), wider);
});

test('a skip may move into a helper', () => {
  const skip = 'if testing.Short() {\nt.Skip()\n}';
  const file = (start: string) => `func TestA(t *testing.T) {\n${start}\ncheck(t)\n}\n`;
  assert.equal(
    read({ 'a_test.go': file(skip) }, { 'a_test.go': `${file('slow(t)')}func slow(t *testing.T) {\n${skip}\n}\n` }),
    [],
  );
});

test('a new row of a table of cases may be skipped, and an existing one may not', () => {
  const table = (rows: string) => ({
    'test_a.py': `@pytest.mark.parametrize("a,b", [${rows}])\ndef test_a(a, b):\n    check(a, b)\n`,
  });
  const skipped = (row: string) => `pytest.param(${row}, marks=pytest.mark.skip)`;
  assert.equal(read(table('(105, 116)'), table(`(105, 116), ${skipped('7, 8')}`)), []);
  assert.match(read(table('(105, 116)'), table(skipped('105, 116')))[0], 'is now skipped');
});

test('tests may not move to a place that their runner passes over', () => {
  const moves = [
    ['Playwright', 'e2e/.old/tax.spec.ts'],
    ['pytest and unittest', 'tests_disabled/test_tax.py'],
    ['go test', 'tax/tax_windows_test.go'],
    ['go test', 'tax/testdata/tax_test.go'],
    ['cargo test', 'tests/old/tax.rs'],
    ['JUnit', 'src/old/java/TaxTest.java'],
    ['RSpec', 'old/tax_spec.rb'],
  ] as const;
  for (const [framework, to] of moves) {
    const { path, source } = SAMPLES[framework] as Sample;
    assert.match(read({ [path]: source }, { [to]: source }).join(), 'is no longer collected', to);
  }
  const { path, source } = SAMPLES['cargo test'] as Sample;
  assert.equal(read({ [path]: source }, { [path]: 'mod cases;', 'src/tax/cases.rs': source }), []);
});

test('a duplicate may go, and a test that only uses the same words may not', () => {
  const check = (name: string, ...lines: string[]) => `it('${name}', () => {\n${lines.join('\n')}\n});\n`;
  const both = check('both', 'expect(valid(1)).toBe(false);', 'expect(valid(2)).toBe(true);');
  assert.equal(change(both + check('one', 'expect(valid(1)).toBe(false);'), both), []);
  assert.match(change(both + check('one', 'expect(valid(1)).toBe(true);'), both)[0], 'was removed');
});

test('several tests that were rewritten in place are left to replay, unless they became fewer or trivial', () => {
  const suite = (...checks: string[]) =>
    `describe('tax', () => { ${checks.map((check, at) => `it('case ${at + 1}', () => { ${check} });`).join('')} });`;
  const [cheap, dear] = ['expect(withTax(cart(20)).due).toBe(22);', 'expect(withTax(cart(900)).due).toBe(990);'];
  assert.equal(change(JS, suite(cheap, dear)), []);
  assert.is(change(JS, suite(cheap)).length, 2);
  assert.is(change(JS, suite('expect(true).toBe(true);', 'expect(1).toBe(1);')).length, 2);
});

test('#else is the opposite of its #if', () => {
  const under = (directives: string) => ({ 'ATests.cs': `${directives}\n[Fact] void A() { Check(); }\n#endif\n` });
  assert.equal(read(under('#if !NET'), under('#if NET\n#else')), []);
  assert.match(read(under('#if NET'), under('#if NET\n#else'))[0], 'only under a condition');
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
  const unchecked = (reason: string) => [`not checked for disabled tests: ${reason}`];
  assert.equal(change(JS, Buffer.from([0, 255, 254, 0])), unchecked('it is binary'));
  assert.equal(read({ 'test_a.py': 'def test_a(): pass' }, { 'test_a.py': '\0\0' }), unchecked('it is binary'));
  assert.equal(change(JS, ' '.repeat(3 * 2 ** 20)), unchecked('it is over 2 MB'));
  assert.match(change(JS, '('.repeat(100_000)).join(), /^not checked.* it cannot be parsed[^,]*$/);
  assert.match(change('it(', JS).join(), /^not checked.* the base's version cannot be parsed/);
  assert.equal(
    read({ 'a_test.go': 'func TestA(t *testing.T) {}' }, { 'a_test.go': 'func TestA(t *testing.T) {' }),
    unchecked('it cannot be parsed: its brackets do not match'),
  );
  assert.equal(read({ [PATH]: JS }, { 'test/new.test.js': `${JS}}` }).length, 1);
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

test.run();
