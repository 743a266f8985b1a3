:- module(planlog_door, []).
:- encoding(utf8).

/** <module> Python's one door into the knowledge base

A request and an answer are ground terms in the part of Prolog's syntax that is also JSON: strings, numbers, lists,
`{"key": Value, ...}`, `true`, `false` and `null`. The questions are the predicates of wire.pl.
*/

% A file in the user's own library folder would otherwise shadow the standard library.
:- forall(( clause(user:file_search_path(Alias, app_config(lib)), _, Clause),
            memberchk(Alias, [library, autoload])
          ),
          erase(Clause)).

:- dynamic sources/1.
:- public answer/4.

%!  answer(+Question:string, +Written:string, +Attached:string, -Text:string) is det.
%
%   Written is the text of a term Request. Both it and Text have the syntax of the module system, since a program that
%   uses Prolog itself may have changed that of user.
%
%   Text is ["ok", Answer] when Question(Request, Answer) holds. Failure and every
%   exception give another first element, so nothing that goes wrong here can be taken for an answer.
%
%   A member {"attached": N} of Request stands for N pairs Left-Right, which are the next lines of Attached. Splitting
%   lines is several times faster than reading the same pairs as a term.

answer(Question, Written, Attached, Text) :-
    atom_string(Name, Question),
    catch(( read_term_from_atom(Written, Sent, [module(system)]),
            whole_request(Sent, Attached, Request),
            reply(Name, Request, Reply)
          ),
          Error, error_reply(Error, Reply)),
    format(string(Text), '~W', [Reply, [quoted(true), module(system)]]).

whole_request(Request, "", Request) :-
    !.
whole_request(Sent, Attached, Request) :-
    split_string(Attached, "\n", "", Lines),
    members(Sent, Lines, Request).

members([], [], []).
members([Sent|Others], Lines, [Member|Members]) :-
    (   Sent = {"attached": Count}
    ->  pairs(Count, Lines, Member, Rest)
    ;   Member = Sent, Rest = Lines
    ),
    members(Others, Rest, Members).

pairs(0, Lines, [], Lines) :-
    !.
pairs(Count, [Left, Right|Lines], [Left-Right|Pairs], Rest) :-
    Fewer is Count - 1,
    pairs(Fewer, Lines, Pairs, Rest).

reply(Question, Request, Reply) :-
    require_sources,
    (   Question == ''
    ->  Reply = ["ok", null]
    ;   ground(Request),
        statistics(errors, Errors),
        statistics(modules, Modules),
        call_cleanup(once(call(planlog_wire:Question, Request, Answer)), note_late_loads(Errors, Modules)),
        \+ sources(broken)
    ->  Reply = ["ok", Answer]
    ;   Reply = ["error", "the request has no answer"]
    ).

% Some modules are loaded only when a question needs them.
note_late_loads(Errors, Modules) :-
    ( ( statistics(errors, Errors) ; statistics(modules, Modules) ) -> true ; assertz(sources(broken)) ).

error_reply(error(resource_error(_), _), ["exhausted", null]) :-
    !.
error_reply(Error, ["error", Text]) :-
    format(string(Text), '~W', [Error, [quoted(true), max_depth(8)]]).

require_sources :-
    ( sources(_) -> true ; load_sources ),
    ( sources(broken) -> throw(sources_do_not_load) ; true ).

% Loading succeeds after a syntax error, with the clause left out. Only the count of errors tells.
load_sources :-
    module_property(planlog_door, file(Here)),
    absolute_file_name(wire, File, [relative_to(Here), extensions([pl]), access(read)]),
    statistics(errors, Before),
    load_files(File, [if(not_loaded), imports([]), optimise(true)]),
    ( statistics(errors, Before) -> assertz(sources(loaded)) ; assertz(sources(broken)) ).
