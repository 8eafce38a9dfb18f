// Written by install-gates. Turns the git hooks on after `yarn install`.
// Yarn runs no `prepare` script, and a `postinstall` script would also run for the users of this package.
module.exports = {
  name: 'install-gates',
  factory: (require) => ({
    hooks: {
      async afterAllInstalled(project, { mode }) {
        const { scriptUtils } = require('@yarnpkg/core');
        // With a mode, yarn only updates the lock file or builds nothing.
        if (mode) return;
        for (const workspace of project.workspaces) {
          const programs = await scriptUtils.getWorkspaceAccessibleBinaries(workspace);
          if (!programs.has('install-gates')) continue;
          const options = { cwd: workspace.cwd, stdin: null, stdout: process.stdout, stderr: process.stderr };
          await scriptUtils.executeWorkspaceAccessibleBinary(workspace, 'gates', ['arm'], options);
          return;
        }
      },
    },
  }),
};
