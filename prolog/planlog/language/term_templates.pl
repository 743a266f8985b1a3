:- module(planlog_term_templates, [template/2, template_tree/2, advice/2]).
:- encoding(utf8).

/** <module> How each object of shapes.pl is written as a term

term_forms.pl reads these spellings and more. This table lists them, for the grammar and the prompt.
*/

%!  template(?Shape:atom, ?Template) is nondet.
%
%     - a string is the value of that key, and a tuple's values stand side by side
%     - an atom is that word, and a list holds any number of its members
%     - optional(Term) is a wrapper that may be dropped, and either(Name, Terms) is one of them
%     - each(Key) is one item of that key's value, and dict(Tag) is the whole object

template(sync_remote, sync_remote(Action)) :-
    Sync = either(action, ["op", fetch("remote"), pull("remote", "branch"), push("remote", "branch")]),
    ( Action = optional(op(Sync)) ; Action = op(Sync, [hooks, no_hooks]) ).
template(run,         run(optional(command(optional(argv("command")))))).
template(run,         run(command(optional(argv("command")),
                                  [cwd("cwd"), timeout("timeout"), env(each("env")), write(each("write")), network]))).
template(index,       index(optional(scope("scope")))).
template(delete,      delete(optional(path("path")))).
template(edit,        edit(optional(target("target")), optional(content("content")))).
template(create,      create(optional(path("path")), optional(content("content")))).
template(read,        read(optional(source("source")))).
template(search,      search(optional(pattern("pattern")), optional(scope("scope")))).
template(locate,      locate("symbol")).
template(diff,        diff("left", "right")).
template(validate,    validate(optional(spec("spec")))).
template(delegate,    delegate(optional(task("task")), optional(caps([tool(each("caps"))])))).
template(tool,        tool("name", "target", "value")).

template(file,        optional(path("path"))).
template(matched,     match("path", "match")).
template(line_range,  lines("path", "lines")).
template(spanned,     span("span")).
template(referred,    ref("ref")).
template(span,        dict(source_span)).
template(symbol,      optional(symbol_ref(either(symbol, ["name", dict(symbol_ref)])))).
template(before,      insert_before("insert_before")).
template(after,       insert_after("insert_after")).
template(instructed,  instruction("instruction")).
template(at_revision, revision("revision")).
template(committed,   committed("committed")).
template(on_branch,   branch("branch")).
template(on_remote,   remote("remote")).
template(spec,        optional(fingerprint("fingerprint"))).

%!  advice(?Shape:atom, ?Text:string) is nondet.
%
%   What a writer of plans should know about a shape, and could not guess from its template.

advice(command,    "A command is a list of words, never a shell line. It has no network without that option.").
advice(matched,    "The text to match must occur exactly once in its file.").
advice(line_range, "Lines count from 1, and the last one is included.").
advice(instructed, "An instruction leaves the text to a model. Write the text yourself where you can.").

%!  template_tree(+Template, -Tree:list) is det.
%
%   Tree is [Kind, Name, Parts].

template_tree(Key, ["key", Key, []]) :- string(Key), !.
template_tree(each(Key), ["each", Key, []]) :- !.
template_tree(dict(Tag), ["dict", Name, []]) :- !, atom_string(Tag, Name).
template_tree(optional(Term), ["optional", Name, Parts]) :- !, template_tree(Term, ["call", Name, Parts]).
template_tree(either(Title, Terms), ["either", Name, Parts]) :- !, atom_string(Title, Name), trees(Terms, Parts).
template_tree(Terms, ["list", "", Parts]) :- is_list(Terms), !, trees(Terms, Parts).
template_tree(Word, ["word", Name, []]) :- atom(Word), !, atom_string(Word, Name).
template_tree(Term, ["call", Name, Parts]) :-
    Term =.. [Functor|Terms],
    atom_string(Functor, Name),
    trees(Terms, Parts).

trees([], []).
trees([Term|Terms], [Tree|Trees]) :-
    template_tree(Term, Tree),
    trees(Terms, Trees).
