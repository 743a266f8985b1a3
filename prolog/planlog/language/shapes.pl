:- module(planlog_shapes,
          [shape/2, shorthand/2, key_alias/3, key_default/3, conflict/3, template/2, option/2, key_shape/3, advice/2]).
:- encoding(utf8).

/** <module> What each op's arguments look like

These tables describe the JSON spelling, which the term spelling is translated to before it is checked.
*/

:- use_module(objects, [object_value/3, picked/3]).

%!  shape(?Name:atom, ?Definition) is nondet.
%
%   Each op's name is the shape of its arguments. An expression may stand for any shape but a set, a tuple or a
%   mapping.
%
%     - object(Required, Optional): two lists of Key:Shape. In a choice, its last required key tells it apart
%     - choice(Shapes): the first that suits the value
%     - list(Shape, Least), set(Shape), tuple(Shapes), mapping(Shape)
%     - text(Rule), words(Texts), integer(Least), seconds, boolean
%     - data: any JSON value

shape(sync_remote,   object(["op":sync_op], ["remote":git_name, "branch":git_name, "tag":git_name, "hooks":boolean])).
shape(run,           object(["command":command],
                            ["cwd":path, "timeout":seconds, "env":environment, "write":paths, "network":network])).
shape(index,         object(["scope":scope], [])).
shape(delete,        object(["path":path], ["basis":digest])).
shape(edit,          object(["target":target, "content":change], [])).
shape(create,        object(["path":path, "content":content], [])).
shape(read,          object(["source":source], [])).
shape(search,        object(["pattern":phrase, "scope":files], ["context":count, "limit":amount, "files":boolean])).
shape(locate,        object(["symbol":symbols], [])).
shape(diff,          object(["left":side, "right":side], [])).
shape(validate,      object(["spec":spec], [])).
shape(delegate,      object(["task":phrase, "caps":capabilities], [])).
shape(tool,          object(["name":tool_name, "target":name], ["value":data])).

shape(target,        choice([matched, everywhere, line_range, versioned, spanned, referred, file])).
shape(source,        choice([matched, line_range, spanned, referred, globbed, file])).
shape(file,          object(["path":path], [])).
shape(matched,       object(["path":path, "match":phrase], [])).
shape(everywhere,    object(["path":path, "every":phrase], [])).
shape(versioned,     object(["path":path, "basis":digest], [])).
shape(globbed,       object(["glob":glob], [])).
shape(line_range,    object(["path":path, "lines":lines], [])).
shape(spanned,       object(["span":span], [])).
shape(referred,      object(["ref":symbol], [])).
shape(lines,         tuple([line, line])).
shape(span,          object(["file":path, "start_byte":count, "end_byte":count], [])).
shape(scope,         choice([everything, file])).
shape(files,         choice([everything, globbed, file])).
shape(everything,    words(["all"])).

shape(change,        choice([file_text, before, after, executable, moded, stored, instructed])).
shape(content,       choice([file_text, executable, linked, copied, stored, instructed])).
shape(before,        object(["insert_before":file_text], [])).
shape(after,         object(["insert_after":file_text], [])).
shape(executable,    object(["executable":bytes], [])).
shape(bytes,         choice([file_text, stored])).
shape(stored,        object(["stored":digest], ["readers":readers])).
shape(readers,       words(["owner", "group"])).
shape(moded,         object(["mode":mode], [])).
shape(mode,          words(["executable", "plain"])).
shape(linked,        object(["link":name], [])).
shape(copied,        object(["copy":path], [])).
shape(instructed,    object(["instruction":phrase], [])).

shape(symbol,        object(["name":name], ["kind":kind, "arity":count, "owner":name, "occurrence":occurrence])).
shape(symbols,       object(["name":name],
                            ["kind":kind, "arity":count, "owner":name, "occurrence":occurrence, "all":boolean])).
shape(kind,          words(["function", "method", "constructor", "predicate", "rule", "macro", "operator", "class",
                            "field", "property", "type", "module", "annotation"])).
shape(occurrence,    words(["definition", "reference", "any"])).

shape(side,          choice([at_revision, matched, line_range, spanned, referred, file])).
shape(at_revision,   object(["revision":revision], [])).
shape(revision,      choice([moving, committed, on_branch, on_remote])).
shape(moving,        words(["head", "working"])).
shape(committed,     object(["committed":git_name], [])).
shape(on_branch,     object(["branch":git_name], [])).
shape(on_remote,     object(["remote":remote_branch], [])).
shape(remote_branch, tuple([git_name, git_name])).
shape(sync_op,       words(["fetch", "pull", "push"])).

shape(command,       list(argument, 1)).
shape(environment,   mapping(argument)).
shape(paths,         set(path)).
shape(network,       choice([boolean, hosts])).
shape(hosts,         set(host)).
shape(capabilities,  set(capability)).
shape(spec,          object(["fingerprint":name], [])).

shape(path,          text(path)).
shape(file_text,     text(any)).
shape(phrase,        text(filled)).
shape(name,          text(name)).
shape(digest,        text(name)).
shape(glob,          text(name)).
shape(host,          text(host)).
shape(argument,      text(argument)).
shape(git_name,      text(git_name)).
shape(tool_name,     text(tool_name)).
shape(capability,    text(capability)).
shape(line,          integer(1)).
shape(amount,        integer(1)).
shape(count,         integer(0)).
shape(seconds,       seconds).
shape(boolean,       boolean).
shape(data,          data).

%!  shorthand(?Shape:atom, ?Key:string) is nondet.
%
%   Text or an expression in place of this object is the value of Key.

shorthand(file,    "path").
shorthand(symbol,  "name").
shorthand(symbols, "name").
shorthand(spec,    "fingerprint").

%!  key_alias(?Shape:atom, ?Alias:string, ?Key:string) is nondet.

key_alias(edit,   "replacement", "content").
key_alias(create, "literal",     "content").

%!  key_default(?Shape:atom, ?Key:string, ?Value) is nondet.
%
%   The normal form leaves Key out when it has this value. So it does with any optional key that is null.

key_default(run,     "cwd",        ".").
key_default(run,     "timeout",    600).
key_default(run,     "env",        {}).
key_default(run,     "write",      []).
key_default(run,     "network",    false).
key_default(search,  "files",      false).
key_default(symbol,  "occurrence", "definition").
key_default(symbols, "occurrence", "definition").
key_default(symbols, "all",        false).

%!  conflict(+Shape:atom, +Parts:list, -Reason) is nondet.
%
%   The normal members of an object, or the items of a tuple, do not go together.

conflict(sync_remote, Fields, tag_alone) :-
    memberchk("tag":_, Fields),
    \+ ( memberchk("op":"push", Fields), memberchk("remote":_, Fields), \+ memberchk("branch":_, Fields) ).
conflict(sync_remote, Fields, Reason) :-
    memberchk("branch":_, Fields),
    ( memberchk("op":"fetch", Fields) -> Reason = fetch_branch ; \+ memberchk("remote":_, Fields), Reason = no_remote ).
conflict(sync_remote, Fields, late_op) :-
    memberchk("op":{_}, Fields),
    memberchk("remote":_, Fields).
conflict(run, Fields, no_hosts) :-
    memberchk("network":[], Fields).
conflict(edit, Fields, Reason) :-
    memberchk("content":Content, Fields),
    memberchk("target":Target, Fields),
    (   Content = {"instruction": _}
    ->  object_value(Target, "every", _), Reason = every_instruction
    ;   ( Content = {"executable": Bytes} -> true ; Bytes = Content ),
        ( Bytes = {"mode": _} -> Whole = "mode" ; object_value(Bytes, "stored", _), Whole = "stored" ),
        Target = {_},
        \+ ( Target = {"path": _} ; object_value(Target, "basis", _) ),
        Reason = not_whole(Whole)
    ).
conflict(span, Fields, backwards(From, To)) :-
    memberchk("start_byte":From, Fields),
    memberchk("end_byte":To, Fields),
    descending(From, To).
conflict(lines, [From, To], backwards(From, To)) :-
    descending(From, To).

descending(From, To) :-
    integer(From),
    integer(To),
    From > To.

%!  template(?Shape:atom, ?Template) is nondet.
%
%   How an object is written as a term. Reading, printing, the grammar and the prompt follow from it.
%
%     - a string is the value of that key, and a tuple's values stand side by side
%     - an atom is that word, and a list holds any number of its members
%     - optional(Term) is a wrapper that may be dropped, and either(Name, Terms) is one of them
%     - each(Key) is one item of that key's value, and dict(Tag) is the whole object

template(sync_remote, sync_remote(Action)) :-
    Sync = either(action, ["op", fetch("remote"), pull("remote", "branch"), push("remote", "branch"),
                           push("remote", tag("tag"))]),
    ( Action = optional(op(Sync)) ; Action = op(Sync, [hooks, no_hooks]) ).
template(run,         run(optional(command(optional(argv("command")))))).
template(run,         run(command(optional(argv("command")),
                                  [cwd("cwd"), timeout("timeout"), env(each("env")), write(each("write")), network,
                                   network("network")]))).
template(index,       index(optional(scope("scope")))).
template(delete,      delete(optional(path("path")))).
template(delete,      delete(version("path", "basis"))).
template(edit,        edit(optional(target("target")), optional(content("content")))).
template(create,      create(optional(path("path")), optional(content("content")))).
template(read,        read(optional(source("source")))).
template(search,      search(optional(pattern("pattern")), optional(scope("scope")))).
template(search,      search(pattern("pattern", [context("context"), limit("limit"), files]),
                             optional(scope("scope")))).
template(locate,      locate("symbol")).
template(diff,        diff("left", "right")).
template(validate,    validate(optional(spec("spec")))).
template(delegate,    delegate(optional(task("task")), optional(caps([tool(each("caps"))])))).
template(tool,        tool("name", "target", "value")).

template(file,        optional(path("path"))).
template(matched,     match("path", "match")).
template(everywhere,  every("path", "every")).
template(versioned,   version("path", "basis")).
template(globbed,     glob("glob")).
template(line_range,  lines("path", "lines")).
template(spanned,     span("span")).
template(referred,    ref("ref")).
template(span,        dict(source_span)).
template(symbol,      optional(symbol_ref(either(symbol, ["name", dict(symbol_ref)])))).
template(symbols,     optional(symbol_ref(either(symbols, ["name", dict(symbol_ref)])))).
template(before,      insert_before("insert_before")).
template(after,       insert_after("insert_after")).
template(executable,  executable("executable")).
template(stored,      stored("stored")).
template(stored,      stored("stored", "readers")).
template(moded,       mode("mode")).
template(linked,      link("link")).
template(copied,      copy("copy")).
template(instructed,  instruction("instruction")).
template(at_revision, revision("revision")).
template(committed,   committed("committed")).
template(on_branch,   branch("branch")).
template(on_remote,   remote("remote")).
template(spec,        optional(fingerprint("fingerprint"))).

%!  option(?Op:atom, ?Option) is nondet.
%
%   Option is the template of a member of the op's list of options.

option(Op, Option) :-
    template(Op, Template),
    arg(1, Template, Inner),
    compound(Inner),
    arg(2, Inner, Options),
    is_list(Options),
    picked(Options, Option, _).

%!  key_shape(+Shape:atom, +Key:string, -Inner:atom) is semidet.

key_shape(Shape, Key, Inner) :-
    shape(Shape, object(Required, Optional)),
    ( memberchk(Key:Inner, Required) -> true ; memberchk(Key:Inner, Optional) ).

%!  advice(?Shape:atom, ?Text:string) is nondet.
%
%   What a writer of plans should know about a shape, and could not guess from its template.

advice(command,    "A command is a list of words, never a shell line. It has no network without that option.").
advice(matched,    "The text to match must occur exactly once in its file.").
advice(line_range, "Lines count from 1, and the last one is included.").
advice(globbed,    "Reading a folder or a glob lists it. A glob such as '*.py' matches at any depth.").
advice(copied,     "To move a file or a folder, create a copy and delete the original.").
advice(stored,     "Only a landing needs stored.").
advice(instructed, "An instruction leaves the text to a model. Write the text yourself where you can.").
