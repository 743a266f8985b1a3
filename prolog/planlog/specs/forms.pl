:- module(planlog_spec_forms, [stands_for/2, spec_reading/2, assertion_keys/3, spec_language/1]).
:- encoding(utf8).

/** <module> Is this a spec?

The nonterminals describe a list of fault(At, Reason). At leads from the culprit up to the spec, by the indices of
each term's parts. Values have the shapes and normal forms that they have in a plan.
*/

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2, select/3]).
:- use_module('../language/arguments').
:- use_module('../language/leaves', [checked_text/3]).
:- use_module('../language/names', [repeated_names/2]).
:- use_module('../language/objects').
:- use_module('../ops', [op_effect_class/2, op_named/2, op_route/2]).
:- use_module('../language/phrases', [nearest/3]).
:- use_module('../language/shapes', [key_default/3, shape/2]).
:- autoload(messages, [worded_spec_faults/2]).

%!  assertion_keys(?Kind:string, ?Required:list, ?Optional:list) is nondet.
%
%   Both are lists of Key:Shape. A command takes the options of run/1.

assertion_keys("file_exists",      ["path":path], []).
assertion_keys("file_absent",      ["path":path], []).
assertion_keys("file_contains",    ["path":path, "text":phrase], []).
assertion_keys("parses_as",        ["path":path, "language":language], []).
assertion_keys("symbol_exists",    ["symbol":symbol], []).
assertion_keys("symbol_absent",    ["symbol":symbol], []).
assertion_keys("command_succeeds", ["argv":command], Options) :-
    shape(run, object(_, Options)).

%!  spec_language(?Language:string) is nondet.

spec_language(Language) :-
    member(Language, ["python", "javascript", "typescript", "tsx", "go", "rust", "c", "java", "prolog", "json", "toml"]).

%!  spec_reading(+Term, -Reading) is det.
%
%   Reading is faults(Faults) or spec(Subject, Requirements, Forbidden). A requirement is
%   requirement(Id, Kind, Args, Strength), and its strength is `optional`, `required` or `established`.

spec_reading(Term, Reading) :-
    spec(Term, Parts, Faults, []),
    (   Faults == []
    ->  ( memberchk(subject(Subject, _), Parts) -> true ; Subject = "" ),
        findall(Requirement, member(stated(Requirement, _), Parts), Requirements),
        findall(Effect, member(forbidden(Effect, _), Parts), Effects),
        sort(Effects, Forbidden),
        Reading = spec(Subject, Requirements, Forbidden)
    ;   worded_spec_faults(Faults, Worded),
        Reading = faults(Worded)
    ).

spec(spec(Forms), Parts) -->
    { is_list(Forms) },
    !,
    forms(Forms, 0, Parts),
    one_subject(Parts),
    distinct_ids(Parts),
    can_fail(Parts),
    can_pass(Parts).
spec(_, []) -->
    [fault([], not_a_spec)].

forms([], _, []) -->
    [].
forms([Form|Forms], Index, [Part|Parts]) -->
    ( form(Form, [Index, 0], Part) -> [] ; { Part = unreadable }, [fault([Index, 0], unknown_form(Form))] ),
    { Next is Index + 1 },
    forms(Forms, Next, Parts).

form(subject(Written), At, subject(Subject, At)) -->
    value(name, "subject", Written, Subject, [0|At]).
form(require(Id, Assertion), At, Part) -->
    requirement(Id, Assertion, required, At, Part).
form(require(Id, Assertion, Options), At, Part) -->
    (   { Options == [] ; Options == ["established"] }
    ->  []
    ;   [fault([2|At], unknown_options)]
    ),
    { Options == [] -> Strength = required ; Strength = established },
    requirement(Id, Assertion, Strength, At, Part).
form(optional(Id, Assertion), At, Part) -->
    requirement(Id, Assertion, optional, At, Part).
form(invariant(forbidden_effect(Written)), At, forbidden(Effect, At)) -->
    effect(Written, Effect, [0, 0|At]).

requirement(Written, Assertion, Strength, At, stated(requirement(Id, Kind, Args, Strength), At)) -->
    value(name, "id", Written, Id, [0|At]),
    assertion(Assertion, Kind, Args, [1|At]).

assertion(assertion(Kind, Written), Kind, Args, At) -->
    !,
    (   { assertion_keys(Kind, Required, Optional) }
    ->  (   { Written = 'Dict'(Tag, Object), memberchk(Tag, ["args", "_", "", Kind]) }
        ->  { object_members(Object, Members) },
            entries(Members, 0, Kind, Required, Optional, Fields, [1|At]),
            { members_object(Fields, Args) }
        ;   [fault([1|At], no_arguments(Kind))]
        )
    ;   [fault([0|At], unknown_kind(Kind))]
    ).
assertion(_, null, null, At) -->
    [fault(At, no_assertion)].

% A key that has been given leaves its list, so one that is in neither is unknown or repeated.
entries([], _, Kind, Missing, _, [], At) -->
    ( { Missing = [Key:_|_] } -> [fault(At, missing_key(Kind, Key))] ; [] ).
entries([Key:Written|Members], Index, Kind, Required0, Optional0, Fields, At) -->
    (   { select(Key:Shape, Required0, Required), Optional = Optional0
        ; select(Key:Shape, Optional0, Optional), Required = Required0
        }
    ->  value(Shape, Key, Written, Value, [1, Index|At]),
        { ( key_default(run, Key, Default), Default == Value -> Fields = Rest ; Fields = [Key:Value|Rest] ),
          Next is Index + 1
        },
        entries(Members, Next, Kind, Required, Optional, Rest, At)
    ;   [fault([0, Index|At], unusable_key(Kind, Key))],
        { Fields = [] }
    ).

value(language, _, Written, Written, At) -->
    !,
    ( { spec_language(Written) } -> [] ; [fault(At, unknown_language(Written))] ).
value(Shape, Key, Written, Value, At) -->
    { unwrapped(Shape, Written, Bare),
      arguments(Shape, Bare, Value, Notes, [])
    },
    (   { Notes == [] }
    ->  []
    ;   { Notes = [fault(Inner, Culprit, Reason)|_] }
    ->  [fault(At, value(Key, Written, Inner, Culprit, Reason))]
    ;   [fault(At, expression)]
    ).

unwrapped(symbol, symbol_ref(Written), Bare) :- !, unwrapped(symbol, Written, Bare).
unwrapped(symbol, 'Dict'(_, Object), Object) :- !.
unwrapped(environment, 'Dict'(_, Object), Object) :- !.
unwrapped(_, Written, Written).

% Any other word may be a host's tool. One that was probably meant as an op would forbid nothing, so it is refused.
effect(tool(Name), Name, At) -->
    !,
    ( { string(Name), checked_text(tool_name, Name, ok(_)) } -> [] ; [fault(At, no_tool(Name))] ).
effect(Name, Name, At) -->
    (   { \+ string(Name) }
    ->  [fault(At, no_effect(Name))]
    ;   { op_named(Name, Op) }
    ->  ( { op_effect_class(Op, external_effect) } -> [] ; [fault(At, no_effect(Name))] )
    ;   { op_effect_class(_, Class), atom_string(Class, Name), Class \== external_effect }
    ->  [fault(At, no_effect(Name))]
    ;   { meant_effect(Name, Meant) }
    ->  [fault(At, misspelt_effect(Name, Meant))]
    ;   { checked_text(tool_name, Name, ok(_)) }
    ->  []
    ;   [fault(At, no_effect(Name))]
    ).

%!  stands_for(+Forbidden:string, +Name:string) is semidet.
%
%   A word forbids the op or tool of that name. The class `external_effect` and a route forbid each effect of theirs.

stands_for(Name, Name) :-
    !.
stands_for(Forbidden, Name) :-
    op_named(Name, Op),
    op_effect_class(Op, external_effect),
    op_route(Op, Route),
    ( Route = expert(_) -> Word = expert_owned ; Word = Route ),
    ( Forbidden == "external_effect" -> true ; atom_string(Word, Forbidden) ).

meant_effect(Name, Meant) :-
    other_words(Meant, Words),
    memberchk(Name, Words),
    !.
meant_effect(Name, Meant) :-
    findall(Op, op_effect_class(Op/_, external_effect), Effects),
    nearest(Name, Effects, Meant).

other_words(sync_remote, ["push", "pull", "fetch", "git"]).
other_words(run,         ["command", "exec", "shell", "network"]).
other_words(delete,      ["remove", "rm", "unlink", "deletion"]).
other_words(edit,        ["write", "modify", "change"]).

one_subject(Parts) -->
    { findall(At, member(subject(_, At), Parts), Places) },
    ( { Places = [_, Second|_] } -> [fault(Second, second_subject)] ; [] ).

distinct_ids(Parts) -->
    { findall(Id-At, ( member(stated(requirement(Id, _, _, _), At), Parts), string(Id) ), Named),
      maplist(arg(1), Named, Ids),
      repeated_names(Ids, Repeats),
      Table =.. [named|Named]
    },
    repeats(Repeats, Table).

repeats([], _) -->
    [].
repeats([again(Id, _, Index)|Repeats], Table) -->
    { Slot is Index + 1, arg(Slot, Table, _-At) },
    [fault([0|At], repeated_id(Id))],
    repeats(Repeats, Table).

can_fail(Parts) -->
    (   { member(Part, Parts), \+ Part = subject(_, _) }
    ->  []
    ;   [fault([], empty)]
    ).

can_pass(Parts) -->
    (   { member(forbidden(Effect, At), Parts), string(Effect), stands_for(Effect, "run"),
          memberchk(stated(requirement(Id, "command_succeeds", _, _), _), Parts)
        }
    ->  [fault(At, forbids_its_own_command(Id))]
    ;   []
    ).
