% No plan pushes to main, master or a release branch, on any remote.

deny(S, "this branch is protected: push another one") :-
    step(S, sync_remote), words(S, [push, _, Branch]),
    glob("{,heads/,refs/heads/}{main,master,release/*}", Branch).

% With `write`, a command can push to a remote that is a folder.
deny(S, "push with sync_remote: this step leaves the sandbox, and could push anywhere") :-
    member(Way, [network, write, unconfined, hooks]), option(S, Way).

accepts("sync_remote(pull(origin, main)). run([git, commit, '-am', fix]). sync_remote(push(origin, 'fix/retries')).").
accepts("sync_remote(push(origin, maintenance)). sync_remote(push(origin, 'fix/main')).").
accepts("run([grep, '-r', network, '.']).").

rejects("sync_remote(push(origin, main)).", "is protected").
rejects("sync_remote(push(mirror, master)).", "is protected").
rejects("sync_remote(push(origin, 'release/2.0')).", "is protected").
rejects("sync_remote(push(origin, 'release/été')).", "is protected").
rejects("run(command([git, push, origin, 'HEAD:main'], [cwd(src), network])).", "leaves the sandbox").
rejects("run(command([git, push, origin, 'HEAD:main'], [write('/srv/app.git')])).", "leaves the sandbox").
rejects("sync_remote(op(fetch(origin), [hooks])).", "leaves the sandbox").
