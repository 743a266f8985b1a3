:- module(planlog_spec_messages, [worded_spec_faults/2]).
:- encoding(utf8).

/** <module> The words for each fault of a spec

Loaded only when a spec has one.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module('../language/faults', [worded_faults/4]).
:- use_module('../ops', [op_effect_class/2]).
:- use_module('../language/phrases').
:- use_module(forms, [assertion_keys/3, spec_language/1]).

%!  worded_spec_faults(+Faults:list, -Worded:list) is det.
%
%   Each of Worded is worded(Kind, Message, Hint, Way). There is at most one more than Python shows.

worded_spec_faults(Faults, Worded) :-
    ( length(Shown, 201), append(Shown, _, Faults) -> true ; Shown = Faults ),
    maplist(placed, Shown, Worded).

placed(fault(At, value(Key, Written, Inner, Culprit, Reason)), worded(Kind, Message, Hint, Way)) :-
    !,
    append(Inner, [Key], Named),
    worded_faults([argument(0, Named, Culprit, Reason)], "term", [Key]-[Written],
                  [worded(Kind, Message, Usual, _, ["steps", 0, "args"|Inside])]),
    (   Inner == [], Reason = expected(_), entry(Key, Entry)
    ->  sentence("Write it like ~w."-[Entry], Hint)
    ;   Hint = Usual
    ),
    reverse(At, Down),
    append(Down, Inside, Way).
placed(fault(At, Reason), worded(Kind, Message, Hint, Way)) :-
    once(says(Reason, Name, Said, Advice)),
    atom_string(Name, Kind),
    sentence(Said, Message),
    sentence(Advice, Hint),
    reverse(At, Way).

sentence(Format-Arguments, Text) :- !, format(string(Text), Format, Arguments).
sentence(Text, Text).

says(not_a_spec, invalid_structure, "A spec is one term, spec([...]).",
     "Write it like spec([subject(docs), require(r1, assertion(file_exists, args{path:'README.md'}))]).").
says(empty, invalid_structure, "This spec says nothing, so every plan would pass it.",
     "Add a require or an invariant.").
says(second_subject, invalid_structure, "The spec already has a subject.", "Keep one of the two.").
says(repeated_id(Id), invalid_structure, "Two requirements have the id ~w."-[Shown],
     "Give each an id of its own: obligations and results refer to it.") :-
    shown(Id, Shown).
says(unknown_form(invariant(_)), invalid_structure, "The only invariant is forbidden_effect, of one effect.",
     "Write it like invariant(forbidden_effect(delete)).").
says(unknown_form(Form), invalid_structure, "A spec has no part ~w."-[Found], Hint) :-
    described(Form, Found),
    findall(Known, part(Known, _), Names),
    (   compound(Form), compound_name_arity(Form, Name, _), nearest(Name, Names, Meant)
    ->  part(Meant, Usage),
        Hint = "Write it like ~w."-[Usage]
    ;   Hint = "Its parts are subject, require, optional and invariant."
    ).
says(unknown_options, invalid_args, "The only option of require is established.",
     "Write [established], or leave the third argument out.").
says(no_assertion, invalid_structure, "A requirement holds one assertion(Kind, Args).",
     "Write it like assertion(file_exists, args{path:'README.md'}).").
says(unknown_kind(Kind), invalid_args, "There is no assertion ~w."-[Found], Hint) :-
    named(Kind, Found),
    findall(Known, assertion_keys(Known, _, _), Kinds),
    suggestion(Found, Kinds, "The kinds are", Hint).
says(no_arguments(Kind), invalid_args, "The arguments of ~w stand in args{...}."-[Kind], Hint) :-
    such_as(Kind, Hint).
says(missing_key(Kind, Key), invalid_args, "~w needs the key ~w."-[Kind, Key], Hint) :-
    such_as(Kind, Hint).
says(unusable_key(Kind, Key), invalid_args, Message, Hint) :-
    assertion_keys(Kind, Required, Optional),
    findall(Known, ( member(Known:_, Required) ; member(Known:_, Optional) ), Keys),
    shown(Key, Shown),
    (   memberchk(Key, Keys)
    ->  Message = "~w is given twice."-[Shown], Hint = "Keep one of the two."
    ;   Message = "~w has no key ~w."-[Kind, Shown], suggestion(Key, Keys, "Its keys are", Hint)
    ).
says(unknown_language(Language), invalid_args, "parses_as cannot read the language ~w."-[Found], Hint) :-
    named(Language, Found),
    findall(Known, spec_language(Known), Languages),
    abridged(Languages, 20, ", ", Listed),
    Hint = "It reads ~w. For another, run its checker with command_succeeds."-[Listed].
says(expression, invalid_args, "A spec is frozen, so it cannot hold an expression.", "Write the value itself.").
says(no_effect(Name), invalid_args, "~w is not an effect, so forbidding it would forbid nothing."-[Found],
     "The effects are ~w, and the names of a host's tools. Name one in each invariant."-[Listed]) :-
    named(Name, Found),
    findall(Op, op_effect_class(Op/_, external_effect), Effects),
    abridged(Effects, 20, ", ", Listed).
says(misspelt_effect(Name, Meant), invalid_args, "There is no effect ~w."-[Shown],
     "Did you mean ~w? For a host's tool of this name, write tool(~w)."-[Meant, Quoted]) :-
    shown(Name, Shown),
    quoted(term, Name, Quoted).
says(no_tool(Name), invalid_args, "~w cannot be the name of a host's tool."-[Found],
     "An op is named without tool(...), as in forbidden_effect(delete).") :-
    named(Name, Found).
says(forbids_its_own_command(Id), invalid_args,
     "No plan could pass this spec: it forbids run, and the command of ~w is a run effect."-[Shown],
     "Drop one of the two. A policy can deny every command but this one.") :-
    shown(Id, Shown).

named(Value, Text) :-
    ( string(Value) -> shown(Value, Text) ; described(Value, Text) ).

such_as(Kind, "Write it like args{~w}."-[Listed]) :-
    assertion_keys(Kind, Required, _),
    findall(Entry, ( member(Key:_, Required), entry(Key, Entry) ), Entries),
    abridged(Entries, 20, ", ", Listed).

part(subject,   "subject(retries)").
part(require,   "require(r1, assertion(Kind, Args))").
part(optional,  "optional(r1, assertion(Kind, Args))").
part(invariant, "invariant(forbidden_effect(delete))").

entry("path",     "path:'src/a.py'").
entry("text",     "text:\"RETRIES = 3\"").
entry("language", "language:python").
entry("symbol",   "symbol:symbol_ref{name:main}").
entry("argv",     "argv:[pytest, '-q']").
entry("cwd",      "cwd:src").
entry("timeout",  "timeout:30").
entry("env",      "env:_{'CI':'1'}").
entry("write",    "write:['/tmp/cache']").
entry("network",  "network:true").
