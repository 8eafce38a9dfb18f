// The order of the checks. The parsed config's `after` lists hold all of it, so runs, keys, skips and waivers agree.

interface Ordered {
  role?: 'test' | 'build';
  after?: readonly string[];
}

type Checks = Readonly<Record<string, Ordered>>;

/** The part of `roleOf` that the config alone decides. */
export function declaredRole(name: string, { role }: Ordered): Ordered['role'] {
  return role ?? (name === 'test' || name === 'build' ? name : undefined);
}

/** Adds the builds to each check's `after`, unless that list is empty or leads to a build, or a build needs the check. */
export function waitingForBuilds<Check extends Ordered>(checks: Record<string, Check>) {
  const entries = Object.entries(checks);
  const builds = entries.filter(([name, check]) => declaredRole(name, check) === 'build').map(([name]) => name);
  const upToBuilds = withPrerequisites(checks, builds);
  const completed = entries.map(([name, check]) => {
    const namesBuild = withPrerequisites(checks, [name]).some((earlier) => builds.includes(earlier));
    const isSettled = check.after?.length === 0 || namesBuild || upToBuilds.includes(name);
    const after = [...(check.after ?? []), ...(isSettled ? [] : builds)];
    return [name, { ...check, after }] as const;
  });
  return Object.fromEntries(completed);
}

/** These checks and their prerequisites, with each prerequisite first and otherwise in the config's order. */
export function withPrerequisites(checks: Checks, names: readonly string[] = Object.keys(checks)): string[] {
  const ordered = new Set<string>();
  const add = (name: string) => {
    if (ordered.has(name) || !Object.hasOwn(checks, name)) return;
    checks[name]?.after?.forEach(add);
    ordered.add(name);
  };
  for (const name of Object.keys(checks)) if (names.includes(name)) add(name);
  return [...ordered];
}

/** Describes an unknown name or a cycle, as the end of a sentence about `checks`. */
export function findOrderProblem(checks: Checks): string | undefined {
  const verified = new Set<string>();
  const visit = (name: string, path: readonly string[]): string | undefined => {
    if (verified.has(name)) return undefined;
    if (!Object.hasOwn(checks, name))
      return `must have a check named "${name}", because "${path.at(-1)}" lists it in "after"`;
    if (path.includes(name))
      return `must not have a cycle in "after": ${[...path.slice(path.indexOf(name)), name].join(' → ')}`;
    for (const earlier of checks[name]?.after ?? []) {
      const problem = visit(earlier, [...path, name]);
      if (problem) return problem;
    }
    verified.add(name);
    return undefined;
  };
  return Object.keys(checks)
    .map((name) => visit(name, []))
    .find(Boolean);
}
