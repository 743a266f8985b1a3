% No step and no command sees these files, so nothing of them can flow anywhere.
% What git's history holds is out of reach of a policy. planlog warns if it finds one of them there.

hide('{.env,.env.*,*.pem,*.key}').
hide(secrets).

deny(S, "this runs outside the sandbox, where nothing is hidden") :-
    member(Way, [unconfined, hooks]), option(S, Way).

accepts("text = read('README.md'). create('docs/index.md', expr(input(text))). run([pytest, '-q']).").
accepts("found = search('TOKEN', all). tool(publish, notes, expr(input(found))).").

rejects("read('.env').", "hides").
rejects("edit('deploy/tls.key', instruction('tidy this')).", "hides").
rejects("search('TOKEN', 'secrets/live').", "hides").
rejects("sync_remote(op(fetch(origin), [hooks])).", "outside the sandbox").
