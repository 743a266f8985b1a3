% No plan pushes to main, master or a release branch, on any remote.
% A name with unusual characters stands in quotes in the target, hence {,'}.

deny(S, "this branch is protected: push another one") :-
    effect(S, sync_remote, Target),
    glob("push * {,'}{,heads/,refs/heads/}{main,master,release/*}", Target).

deny(S, "push with sync_remote: a command that reaches the network could push anywhere") :-
    effect(S, run, Command), glob("[[]*{network,unconfined}*] *", Command).

deny(S, "a hook runs outside the sandbox and could push anywhere") :-
    effect(S, sync_remote, Target), prefix("[hooks] ", Target).

accepts("sync_remote(pull(origin, main)). run([git, commit, '-am', fix]). sync_remote(push(origin, 'fix/retries')).").
accepts("sync_remote(push(origin, maintenance)). sync_remote(push(origin, 'fix/main')).").

rejects("sync_remote(push(origin, main)).", "is protected").
rejects("sync_remote(push(mirror, master)).", "is protected").
rejects("sync_remote(op(push(origin, main), [hooks])).", "a hook").
rejects("sync_remote(push(origin, 'release/2.0')).", "is protected").
rejects("sync_remote(push(origin, 'release/été')).", "is protected").
rejects("run(command([git, push, origin, 'HEAD:main'], [cwd(src), network])).", "push with sync_remote").
rejects("sync_remote(op(fetch(origin), [hooks])).", "a hook").
