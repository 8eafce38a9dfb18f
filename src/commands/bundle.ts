// The root of the largest bundle. Its four users share nearly all their code, which the package so ships only once.
// Each loads only its own part.

export const main = async (args: string[]): Promise<void> => (await import('./main.ts')).main(args);
export const loadApi = () => import('../index.ts');
export const loadAgentGates = () => import('../agents/agent-gates.ts');
export const loadBranchRunner = () => import('../hooks/branch-runner.ts');
