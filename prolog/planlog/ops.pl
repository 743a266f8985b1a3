:- module(planlog_ops,
          [ op_arity/2, op_named/2, op_route/2, op_effect_class/2, op_capability/2, op_summary/2,
            op_result/2, op_example/3, plan_native/1, expert_owned/2, direct_tool/1,
            op_path/4, op_reads_all/2, op_target/2, op_neutral/2, op_host_option/2, op_performs/2, op_borrows/3,
            op_asks_git/1, op_is_command/1, expert_exclusion/3
          ]).
:- encoding(utf8).

/** <module> What each op means, and the routing that follows

This is the only list of ops. Targets, help, schemas, tools and the tables in the docs are derived from it.
*/

%   row(Op, Route, EffectClass, Capability)

row(sync_remote/1, plan_native,       external_effect, tool(sync_remote)).
row(run/1,         plan_native,       external_effect, tool(run)).
row(index/1,       plan_native,       external_effect, tool(index)).
row(delete/1,      plan_native,       external_effect, tool(delete)).
row(edit/2,        expert(write),     external_effect, tool(edit)).
row(create/2,      expert(write),     external_effect, tool(create)).
row(read/1,        expert(retrieval), observation,     tool(read)).
row(search/2,      expert(retrieval), observation,     tool(search)).
row(locate/1,      expert(retrieval), observation,     tool(locate)).
row(diff/2,        expert(retrieval), observation,     tool(diff)).
row(validate/1,    expert(verify),    orchestration,   tool(validate)).
row(delegate/2,    expert(agent),     orchestration,   tool(spawn_agent)).
row(tool/3,        host_tool,         external_effect, tool('Name')).

%!  op_summary(?Name:atom, ?Summary:string) is nondet.

op_summary(sync_remote, "Fetch, fast-forward pull or push, never forced.").
op_summary(run,         "Run one command in a sandbox, without a shell.").
op_summary(index,       "Update the symbol index.").
op_summary(delete,      "Delete a file, a link or a whole folder.").
op_summary(edit,        "Change a place in a file, and no other byte.").
op_summary(create,      "Create a file, a link or a copy that does not exist yet.").
op_summary(read,        "Read a file or a place in it, or list a folder or a glob.").
op_summary(search,      "Find the lines that match a regular expression.").
op_summary(locate,      "Find where a symbol is defined or used.").
op_summary(diff,        "Compare two places or two revisions.").
op_summary(validate,    "Check the workspace against a frozen spec.").
op_summary(delegate,    "Have a child plan written and run with fewer capabilities.").
op_summary(tool,        "Call a tool that the host provides.").

%!  op_result(?Name:atom, ?Fields) is nondet.
%
%   Fields is what a later step may take from the op's result: a list of names and of Name-Fields for a nested
%   object, or `any` where the op cannot know.

op_result(sync_remote, [op, remote, branch, tag, before, after]).
op_result(run,         [exit_code, stdout, stderr, truncated, confined, changed-any, diff, unsaved-any, watched]).
op_result(index,       [files, symbols, parsed]).
op_result(delete,      [path, files, bytes]).
op_result(edit,        [path, before, after, diff]).
op_result(create,      [path, before, after, diff]).
op_result(read,        [path, text, truncated, lossy, entries-any]).
op_result(search,      [matches-any, files-any, skipped-any, truncated]).
op_result(locate,      [name, kind, owner, arity, span-[file, start_byte, end_byte], line, places-any]).
op_result(diff,        [unified, truncated]).
op_result(validate,    [passed, requirements-any]).
op_result(delegate,    [run]).
op_result(tool,        any).

%!  op_example(?Name:atom, ?Term, ?Json) is nondet.

op_example(sync_remote, "sync_remote(push(origin, main))", '{"op": "push", "remote": "origin", "branch": "main"}').
op_example(run,         "run([pytest, '-q'])", '{"command": ["pytest", "-q"]}').
op_example(index,       "index(all)", '{"scope": "all"}').
op_example(delete,      "delete('old.log')", '{"path": "old.log"}').
op_example(edit,        'edit(match(\'a.py\', "old"), "new")',
                        '{"target": {"path": "a.py", "match": "old"}, "content": "new"}').
op_example(create,      'create(\'a.txt\', "text")', '{"path": "a.txt", "content": "text"}').
op_example(read,        "read('a.py')", '{"source": {"path": "a.py"}}').
op_example(search,      'search("TODO", src)', '{"pattern": "TODO", "scope": {"path": "src"}}').
op_example(locate,      "locate(main)", '{"symbol": {"name": "main"}}').
op_example(diff,        "diff(revision(head), revision(working))",
                        '{"left": {"revision": "head"}, "right": {"revision": "working"}}').
op_example(validate,    "validate('sha256:...')", '{"spec": {"fingerprint": "sha256:..."}}').
op_example(delegate,    'delegate("Find the bug", [tool(read)])', '{"task": "Find the bug", "caps": ["tool(read)"]}').
op_example(tool,        "tool(publish, 'draft-7', [now])",
                        '{"name": "publish", "target": "draft-7", "value": ["now"]}').

%!  op_path(?Name:atom, ?Keys:list(string), ?Form:atom, ?Accesses:list(atom)) is nondet.
%
%   The roles of the arguments: Keys lead to a path, or a list of paths, that the op will `write`, `read`, `copy`,
%   `enter` or `open` to a command. An `entry` is taken as it is, even if it is a link. A `file` or a `scope` is what a
%   link leads to, and a scope that is the whole workspace is `all`. A `glob` stands for its fixed leading folder.

op_path(run,    ["cwd"],             file,  [enter]).
op_path(run,    ["write"],           file,  [open]).
op_path(index,  ["scope", "path"],   scope, [read]).
op_path(delete, ["path"],            entry, [write]).
op_path(create, ["path"],            entry, [write]).
op_path(create, ["content", "copy"], entry, [copy]).
op_path(read,   ["source", "glob"],  glob,  [read]).
op_path(search, ["scope", "glob"],   glob,  [read]).
op_path(search, ["scope", "path"],   scope, [read]).
op_path(Name,   [Key|Keys],          file,  Accesses) :-
    place_argument(Name, Key, Accesses),
    ( Keys = ["path"] ; Keys = ["span", "file"] ).

% An edit reads its file too: its diff holds the lines around the change, and a model is shown all of them.
place_argument(edit, "target", [write, read]).
place_argument(read, "source", [read]).
place_argument(diff, "left",   [read]).
place_argument(diff, "right",  [read]).

%!  op_reads_all(?Name:atom, ?Forms:list) is nondet.
%
%   The op reads the whole workspace if, for each Key:Form, that argument is the word Form or has it as a key.

op_reads_all(index,  ["scope":"all"]).
op_reads_all(search, ["scope":"all"]).
op_reads_all(locate, []).
op_reads_all(diff,   ["left":"revision", "right":"revision"]).

%!  op_target(?Name:atom, ?Target) is nondet.
%
%   What a release of the op names. authority/targets.pl spells it out.
%
%     - path: the first path that it touches
%     - named(Effect, Target): the effect and the target are these two arguments, as they are written
%     - words(Spellings): the first spelling whose arguments are all there, after the options that widen the op.
%       Each word is a Key, `Key = Word` if only that word will do, or `Prefix + Key`

op_target(sync_remote, words([["op"="fetch", "remote"], ["op", "remote", "branch"],
                              ["op", "remote", "refs/tags/"+"tag"]])).
op_target(run,         words([["command"]])).
op_target(index,       path).
op_target(delete,      path).
op_target(edit,        path).
op_target(create,      path).
op_target(tool,        named("name", "target")).

%!  op_neutral(?Name:atom, ?Key:string) is nondet.
%
%   This option is no part of a target of words. Every other one is, so a new option cannot be forgotten.

op_neutral(run, "timeout").

%!  op_host_option(?Name:atom, ?Key:string) is nondet.
%
%   No plan can write this option. The host sets it for a whole run.

op_host_option(run, "unconfined").

%!  op_performs(?Name:atom, ?Inner:atom) is nondet.
%
%   The op's effects are steps of the op Inner, which only its spec can tell.

op_performs(validate, run).

%!  op_borrows(?Name:atom, ?Form:string, ?Other:atom) is nondet.
%
%   With content of this form, the op needs the capability of the op Other too.

op_borrows(create, "copy", read).

%!  op_asks_git(?Name:atom) is nondet.
%
%   The repository supplies the arguments that the op leaves out.

op_asks_git(sync_remote).

%!  op_is_command(?Name:atom) is nondet.
%
%   The op starts a program. That has output, and what it changes is only found out afterwards.

op_is_command(run).

%!  op_arity(?Name:atom, ?Arity:integer) is nondet.

op_arity(Name, Arity) :-
    row(Name/Arity, _, _, _).

%!  op_named(+Text:string, -Op) is semidet.
%
%   Text is the bare name of Op. No atom is made of it, as it may be a user's.

op_named(Text, Name/Arity) :-
    row(Name/Arity, _, _, _),
    atom_string(Name, Text0),
    Text0 == Text,
    !.

%!  op_route(?Op, ?Route) is nondet.
%
%   Route is `plan_native`, `expert(Expert)` or `host_tool`. Op is Name/Arity, here and below.

op_route(Op, Route) :-
    row(Op, Route, _, _).

%!  op_effect_class(?Op, ?Class:atom) is nondet.

op_effect_class(Op, Class) :-
    row(Op, _, Class, _).

%!  op_capability(?Op, ?Capability) is nondet.
%
%   For tool/3, 'Name' stands for the name of the host's tool.

op_capability(Op, Capability) :-
    row(Op, _, _, Capability).

%!  plan_native(?Op) is nondet.
%
%   Op runs at the plan layer. It needs no model, so no expert may stand between it and the boundary.

plan_native(Op) :-
    op_route(Op, plan_native).

%!  expert_owned(?Op, ?Expert:atom) is nondet.

expert_owned(Op, Expert) :-
    op_route(Op, expert(Expert)).

%!  direct_tool(?Op) is nondet.
%
%   Op may be offered to a model as a tool of its own: an expert owns it, and it starts no further work.

direct_tool(Op) :-
    row(Op, expert(_), Class, _),
    Class \== orchestration.

%!  expert_exclusion(?Op, -Message:string, -Hint:string) is nondet.
%
%   Why a host may not give Op to an expert.

expert_exclusion(Op, Message, Hint) :-
    op_route(Op, Route),
    exclusion(Route, Reason, Hint),
    format(string(Message), '~w ~w and cannot be given to an expert.', [Op, Reason]).

exclusion(plan_native, "runs at the plan layer", "Leave it out of experts: a released plan performs it directly.").
exclusion(host_tool, "calls a host's tool", "Name the tool in tools instead.").
